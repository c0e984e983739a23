//! Checks the output of `meshwright dress` with an independent skinning checker.

use std::path::{Path, PathBuf};

use xshell::{Shell, cmd};

use crate::acceptance::{create_script_command, format_cli_command, resolve_path};
use crate::cargo::{self, Profile};
use crate::{Result, glb, paths};

const CHECKER_SCRIPT: &str = "avatar/check_outfit.py";

/// Checks generated wardrobes, each with one defect that occurs in real assets.
pub fn check_generated_cases(sh: &Shell) -> Result {
    let case_directory = paths::create_scratch_directory(sh, "outfit-cases")?;
    create_script_command(sh, "avatar/make_cases.py")?.arg(&case_directory).run()?;
    let checker_command = create_script_command(sh, CHECKER_SCRIPT)?.arg(&case_directory);
    Ok(checker_command.args(["--run", &format_cli_command(sh, "dress")?]).run()?)
}

/// Checks that mixed outfits from real packs match their source meshes, and that FBX characters
/// match their GLB exports.
pub fn check_packs(sh: &Shell) -> Result {
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    let checker = PackChecker {
        sh,
        cli,
        output_directory: paths::create_scratch_directory(sh, "outfit-packs")?,
    };
    checker.check_quaternius()?;
    checker.check_kaykit_1()?;
    checker.check_kaykit_2()?;
    glb::validate_files(sh, &[checker.output_directory])
}

struct PackChecker<'a> {
    sh: &'a Shell,
    cli: PathBuf,
    output_directory: PathBuf,
}

impl PackChecker<'_> {
    fn check_quaternius(&self) -> Result {
        let _directory_guard = self.sh.push_dir(resolve_pack("quaternius-women")?);
        let expected_sources = [
            "Casual.gltf=Casual_Legs,Casual_Feet",
            "Punk.gltf=Punk_Head",
            "Soldier.gltf=Soldier_Body",
        ];
        let arguments = "Casual.gltf Punk.gltf Soldier.gltf --wear Head=Punk,Body=Soldier";
        self.check_outfit(
            "quaternius",
            arguments,
            &expected_sources.map(String::from),
            &["--clip", "Walk"],
        )
    }

    fn check_kaykit_1(&self) -> Result {
        let _directory_guard = self.sh.push_dir(resolve_pack("kaykit-adventurers-1")?);
        let expected_sources = [
            format!("Mage.glb={}", list_body_nodes("Mage")),
            "Knight.glb=Knight_Head,Knight_Helmet,1H_Sword".into(),
        ];
        let arguments =
            "Mage.glb Knight.glb --wear Head=Knight,Helmet=Knight,Hat=none,@handslot.r=1H_Sword";
        self.check_outfit("kaykit-1", arguments, &expected_sources, &["--clip", "Walking_A"])
    }

    fn check_kaykit_2(&self) -> Result {
        const GLB_CLIP_FILE: &str = "gltf/Rig_Medium_MovementBasic.glb";
        const FBX_CLIP_FILE: &str = "fbx/Rig_Medium_MovementBasic.fbx";
        const CLIP_OPTIONS: &[&str] = &["--clip", "Walking_A"];
        const CLIP_AND_VERTEX_OPTIONS: &[&str] = &["--clip", "Walking_A", "--vertices"];

        let _directory_guard = self.sh.push_dir(resolve_pack("kaykit-adventurers-2")?);
        // These characters have no clips, so the clips are first added to each character's skeleton.
        for name in ["Knight", "Mage", "Ranger", "Rogue"] {
            let glb_output_path =
                self.run_dress(name, &format!("gltf/{name}.glb --clips {GLB_CLIP_FILE}"))?;
            self.run_checker(&glb_output_path, &[format!("gltf/{name}.glb")], &[])?;
            let fbx_arguments = format!("fbx/{name}.fbx --clips {FBX_CLIP_FILE}");
            let fbx_output_path = self.run_dress(&format!("{name}-fbx"), &fbx_arguments)?;
            // The mage's robe has over four weights per vertex in FBX, but four in the artist's GLB.
            let checker_options =
                if name == "Mage" { &["--vertices"] } else { CLIP_AND_VERTEX_OPTIONS };
            self.run_checker(
                &fbx_output_path,
                &[glb_output_path.display().to_string()],
                checker_options,
            )?;
        }
        let expected_sources =
            [("Rogue", list_body_nodes("Rogue")), ("Mage", "Mage_Head,Mage_Hat".into())].map(
                |(name, node_names)| {
                    format!("{}/{name}.glb={node_names}", self.output_directory.display())
                },
            );
        for (name, mage_file, checker_options) in [
            ("kaykit-2", "gltf/Mage.glb", CLIP_OPTIONS),
            ("kaykit-2-mixed", "fbx/Mage.fbx", CLIP_AND_VERTEX_OPTIONS),
        ] {
            let arguments = format!(
                "gltf/Rogue.glb {mage_file} --wear Head=Mage,Hat=Mage --skeleton {GLB_CLIP_FILE}"
            );
            self.check_outfit(name, &arguments, &expected_sources, checker_options)?;
        }
        Ok(())
    }

    /// Checks one outfit unmerged, merged, and merged with pruned bones and weights.
    fn check_outfit(
        &self,
        outfit_name: &str,
        dress_arguments: &str,
        expected_sources: &[String],
        checker_options: &[&str],
    ) -> Result {
        self.run_checker(
            &self.run_dress(outfit_name, dress_arguments)?,
            expected_sources,
            checker_options,
        )?;
        for (suffix, bake_options) in
            [("merged", "--merge"), ("pruned", "--merge --drop-bones --four-weights")]
        {
            let output_path = self.run_dress(
                &format!("{outfit_name}-{suffix}"),
                &format!("{dress_arguments} {bake_options}"),
            )?;
            glb::expect_one_primitive(self.sh, &output_path)?;
            self.run_checker(&output_path, expected_sources, checker_options)?;
        }
        Ok(())
    }

    /// Runs `meshwright dress` with the space-separated `arguments`, and returns the output's path.
    fn run_dress(&self, output_name: &str, arguments: &str) -> Result<PathBuf> {
        let (cli, arguments) = (&self.cli, arguments.split(' '));
        let output_path = self.output_directory.join(format!("{output_name}.glb"));
        cmd!(self.sh, "{cli} dress --quiet {arguments...} -o {output_path}").run()?;
        Ok(output_path)
    }

    /// Compares `output_path` with `expected_sources`, each of which is `FILE` or `FILE=NODE,...`.
    fn run_checker(
        &self,
        output_path: &Path,
        expected_sources: &[String],
        checker_options: &[&str],
    ) -> Result {
        let expect_flags = expected_sources.iter().flat_map(|source| ["--expect", source]);
        let checker_command = create_script_command(self.sh, CHECKER_SCRIPT)?;
        Ok(checker_command.arg(output_path).args(expect_flags).args(checker_options).run()?)
    }
}

fn resolve_pack(name: &str) -> Result<PathBuf> {
    Ok(resolve_path("avatar/characters")?.join(name))
}

/// Returns the comma-separated mesh nodes of a KayKit `character`, without the head.
fn list_body_nodes(character: &str) -> String {
    ["Body", "ArmLeft", "ArmRight", "LegLeft", "LegRight", "Cape"]
        .map(|part| format!("{character}_{part}"))
        .join(",")
}

/// Checks that the sample character bakes to valid files with each set of options.
pub fn validate_baked_samples(sh: &Shell) -> Result {
    const BAKE_OPTION_SETS: [&str; 5] = [
        "--merge --cull --tint=coat=crimson --tint=hair=#0008",
        "--cull --drop-bones --keep-clip=walk",
        "--merge --drop-bones --no-clips --four-weights",
        "--merge --cull --pose=wave@0.5",
        "--merge --meshopt",
    ];
    let cli = cargo::build_cli(sh, Profile::Dev)?;
    let output_directory = paths::create_scratch_directory(sh, "baked")?;
    let character_paths =
        &["skeleton", "wardrobe"].map(|name| format!("samples/character/{name}.glb"));
    for (index, options) in BAKE_OPTION_SETS.into_iter().enumerate() {
        let (options, output_path) = (options.split(' '), output_directory.join(index.to_string()));
        cmd!(
            sh,
            "{cli} dress -q {character_paths...} --random=2 --seed=1 {options...} -o {output_path}"
        )
        .run()?;
    }
    glb::validate_files(sh, &[output_directory])
}

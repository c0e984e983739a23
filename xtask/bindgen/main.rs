//! `bindgen INPUT.wasm DIRECTORY NAME` writes `NAME.js`, `NAME.d.ts` and `NAME_bg.wasm`.
//! With `KEEP_WASM_NAMES` set, functions keep their names, for a profiler.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input_path, output_directory, module_name] = &arguments[..] else {
        return Err("usage: bindgen INPUT.wasm DIRECTORY NAME".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(input_path).out_name(module_name).web(true)?.typescript(true);
    bindgen.remove_name_section(std::env::var_os("KEEP_WASM_NAMES").is_none());
    Ok(bindgen.generate(output_directory)?)
}

using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Threading.Tasks;

namespace Meshwright.Bench
{
    /// <summary>
    /// <c>Bench features DIRECTORY SCALE FILTER,...</c> times features on the inputs of <c>cargo xtask bench features</c>
    /// at a scale of 1 or 10. It prints the label and seconds of each job whose file or label contains a filter.
    /// </summary>
    internal static class FeatureBenchmarks
    {
        /// <summary>A job is not repeated once its runs total this many seconds.</summary>
        private const double TimeBudgetSeconds = 1;

        public static void RunJobs(string directory, int inputScale, string[] filters)
        {
            Directory.SetCurrentDirectory(directory);
            var jobs = new (string Label, string File, Action<string> Run)[]
            {
                ("OBJ, 2 M triangles with UVs and normals", "uv-normals.obj", UploadModel),
                ("The same in UTF-16", "utf16.obj", UploadModel),
                ("The same in gzip", "uv-normals.obj.gz", UploadModel),
                ("The same in zip", "uv-normals.zip", UploadModel),
                ("OBJ, flat normals", "positions.obj", UploadModel),
                ("OBJ, 2 M points", "cloud.obj", UploadModel),
                ("OBJ, a concave face of 1 M corners", "ngon.obj", UploadModel),
                ("OBJ, 100,000 groups", "groups.obj", UploadModel),
                ("OBJ, 100,000 materials", "materials.obj", UploadModel),
                ("2,000 small files", "small", UploadDirectory),
                ("GLB, 2 M triangles", "uv-normals.glb", UploadModel),
                ("glTF, 100,000 meshes", "nodes.gltf", UploadModel),
                ("Text FBX, 2 M triangles", "mesh.fbx", UploadModel),
                ("Stage 2 M triangles, and pick 10,000 times", "uv-normals.glb", path => CastRays(path, 1000 * inputScale)),
                ("Stage 100,000 groups, and pick 10,000 times", "groups.obj", path => CastRays(path, 1000 * inputScale)),
                ("Bake 100 outfits", "wardrobe.glb",
                    path => DressAvatars(path, 10 * inputScale, (outfit, _) => UploadModel(outfit.BakeAsync().Result))),
                ("Dress 1,000 avatars, and pose them for 60 frames", "wardrobe.glb",
                    path => DressAvatars(path, 100 * inputScale, PoseAvatar)),
            };
            var jsonRows = new List<string>();
            foreach (var job in
                jobs.Where(candidate => filters.Any(filter => $"{candidate.Label} {candidate.File}".Contains(filter))))
            {
                // Read the file into the page cache, so that disk I/O is not timed.
                if (File.Exists(job.File))
                {
                    using FileStream fileStream = File.OpenRead(job.File);
                    fileStream.CopyTo(Stream.Null);
                }
                var durationsSeconds = new List<double>();
                while (durationsSeconds.Count < 3 && durationsSeconds.Sum() < TimeBudgetSeconds)
                {
                    var stopwatch = Stopwatch.StartNew();
                    job.Run(job.File);
                    durationsSeconds.Add(stopwatch.Elapsed.TotalSeconds);
                }
                jsonRows.Add(FormattableString.Invariant($"[\"{job.Label}\",{durationsSeconds.Min():F9}]"));
            }
            Console.WriteLine($"[{string.Join(",", jsonRows)}]");
        }

        private static void UploadModel(string path) => UploadModel(Model.Load(path));

        private static void UploadDirectory(string directory) => Array.ForEach(
            Task.WhenAll(Directory.GetFiles(directory, "*.obj").Select(path => Model.LoadAsync(path))).Result, UploadModel);

        /// <summary>Reads the same data as the Unity scripts, into one reused buffer instead of the engine's buffers.</summary>
        private static void UploadModel(Model model)
        {
            using (model)
            {
                Placement.Translations(Enumerable.Range(0, model.NodeCount).Select(model.GetNode).ToArray(), default);
                for (int materialIndex = 0; materialIndex < model.MaterialCount; materialIndex++)
                {
                    model.GetMaterial(materialIndex);
                    model.GetTexture(materialIndex, TextureRole.BaseColor);
                }
                var (buffer, frameBudget) = (Array.Empty<byte>(), new FrameBudget(() => 0, () => double.MaxValue));
                for (int primitiveIndex = 0; primitiveIndex < model.PrimitiveCount; primitiveIndex++)
                {
                    var upload = new MeshUpload(model, primitiveIndex);
                    int byteCount =
                        Math.Max(upload.Primitive.VertexCount * upload.Strides.Max(), 4 * upload.Primitive.IndexCount);
                    buffer = buffer.Length < byteCount ? new byte[byteCount] : buffer;
                    upload.WriteAsync(_ => buffer, frameBudget, default).Wait();
                }
            }
        }

        private static void CastRays(string path, int rayCount)
        {
            using var stage = new Stage();
            using Model model = Model.Load(path);
            stage.Add("model", model);
            for (int rayIndex = 0; rayIndex < rayCount; rayIndex++)
            {
                stage.Pick(new Point(0, 20, 0), new Point(Math.Cos(rayIndex), -2, Math.Sin(rayIndex)));
            }
        }

        private static void DressAvatars(string path, int avatarCount, Action<Outfit, WardrobeData> useOutfit)
        {
            var wardrobeFiles = new[] { new WardrobeFile(FileRole.Parts, path), new WardrobeFile(FileRole.Skeleton, "skeleton.glb") };
            using WardrobeData wardrobe = WardrobeData.OpenAsync(wardrobeFiles).Result;
            for (int seed = 0; seed < avatarCount; seed++)
            {
                using Outfit outfit =
                    wardrobe.DressAsync(null, Change.Shuffle, null, seed.ToString(CultureInfo.InvariantCulture)).Result;
                useOutfit(outfit, wardrobe);
            }
        }

        private static void PoseAvatar(Outfit outfit, WardrobeData wardrobe)
        {
            var boneMatrices = new float[16 * wardrobe.BoneCount];
            for (int frame = 0; frame < 60; frame++)
            {
                outfit.ReadBones("walk", frame / 60f, boneMatrices);
            }
        }
    }
}

using System.IO;
using System.Text;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    internal static class Fixtures
    {
        public const string TunnelPath = "samples/tunnel/tunnel.obj";
        public const string TriangleObj = "v 1 0 0\nv 3 0 0\nv 1 1 0\nf 1 2 3\n";

        public static readonly string TempDirectory =
            Directory.CreateDirectory(Path.Combine(Path.GetTempPath(), Path.GetRandomFileName())).FullName;

        /// <summary>Writes a file into <see cref="TempDirectory"/>, and returns its path.</summary>
        public static string WriteFile(string fileName, string contents)
        {
            string path = Path.Combine(TempDirectory, fileName);
            File.WriteAllText(path, contents);
            return path;
        }

        /// <summary>
        /// Writes an OBJ triangle strip whose vertex n is at (n div 256, n mod 256, 0), and returns its path.
        /// </summary>
        public static string WriteTriangleStrip(int vertexCount)
        {
            var objText = new StringBuilder();
            for (int index = 0; index < vertexCount; index++)
            {
                objText.Append("v ").Append(index / 256).Append(' ').Append(index % 256);
                objText.Append(index < 2 ? " 0\n" : " 0\ns 1\nf -3 -2 -1\n");
            }
            return WriteFile($"strip-{vertexCount}.obj", objText.ToString());
        }

        public static Task<WardrobeData> OpenSampleWardrobe(Convention convention = Convention.Unity, double scale = 1) =>
            WardrobeData.OpenAsync(
                new[]
                {
                    new WardrobeFile(FileRole.Parts, "samples/character/wardrobe.glb"),
                    new WardrobeFile(FileRole.Skeleton, "samples/character/skeleton.glb"),
                },
                new LoadSettings { Scale = scale }, convention);
    }
}

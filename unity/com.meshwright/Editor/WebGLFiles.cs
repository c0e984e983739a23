using System.IO;
using UnityEditor;
using UnityEditor.Callbacks;

namespace Meshwright.Editor
{
    /// <summary>Copies the browser package into each WebGL build, at the path from which the .jslib loads it.</summary>
    internal static class WebGLFiles
    {
        [PostProcessBuild]
        private static void CopyBrowserPackage(BuildTarget target, string buildDirectory)
        {
            if (target != BuildTarget.WebGL)
            {
                return;
            }
            string sourceDirectory = Path.Combine(Path.GetFullPath("Packages/com.meshwright.unity"), "Web~");
            string outputDirectory = Path.Combine(buildDirectory, "StreamingAssets", "meshwright");
            foreach (string sourcePath in Directory.GetFiles(sourceDirectory, "*", SearchOption.AllDirectories))
            {
                string outputPath = Path.Combine(outputDirectory, Path.GetRelativePath(sourceDirectory, sourcePath));
                Directory.CreateDirectory(Path.GetDirectoryName(outputPath));
                File.WriteAllBytes(outputPath, File.ReadAllBytes(sourcePath));
            }
        }
    }
}

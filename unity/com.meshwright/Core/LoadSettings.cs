using System;
using System.Linq;

namespace Meshwright
{
    /// <summary>How a file is read and transformed: <c>world = Scale × file + Offset</c>.</summary>
    public sealed class LoadSettings
    {
        public double Scale { get; set; } = 1;

        /// <summary>The translation along the file's axes, before any mirroring.</summary>
        public Point Offset { get; set; }

        /// <summary>Rotates a Z-up file to Y-up.</summary>
        public bool ZIsUp { get; set; }

        /// <summary>Moves the center of the model to the origin, before the offset is applied.</summary>
        public bool Recenter { get; set; }

        /// <summary>A CSS colour that replaces every base colour. Textures are kept, and tinted.</summary>
        public string Color { get; set; }

        /// <summary>The encoding of names in OBJ, MTL, FBX and zip files, such as <c>gbk</c>. Null means UTF-8.</summary>
        public string Encoding { get; set; }

        /// <summary>On a stage, whether the loaded model replaces those of earlier requests.</summary>
        public bool Replace { get; set; }

        internal string ToJson() =>
            $"{{\"scale\":{FormatJson(Scale)},\"offset\":[{FormatJson(Offset.x)},{FormatJson(Offset.y)},{FormatJson(Offset.z)}]," +
            $"\"up\":{FormatJson(ZIsUp ? "z" : "y")},\"recenter\":{(Recenter ? "true" : "false")}," +
            $"\"color\":{FormatJson(Color)},\"encoding\":{FormatJson(Encoding)}," +
            $"\"mode\":{FormatJson(Replace ? "replace" : "add")}}}";

        private static string FormatJson(double number) =>
            double.IsFinite(number)
                ? FormattableString.Invariant($"{number:G17}")
                : throw new MeshwrightException(
                    Status.InvalidArgument, $"invalid `Scale` or `Offset` value {number}: expected a finite number");

        private static string FormatJson(string text) =>
            text == null ? "null" : $"\"{string.Concat(text.Select(codeUnit => $"\\u{(int)codeUnit:x4}"))}\"";
    }
}

using System.Linq;
using UnityEngine;

namespace Meshwright.Components
{
    /// <summary>Converts between the library's double-precision types and Unity's. Values are already mirrored.</summary>
    public static class Conversions
    {
        public static Vector3 ToVector(this Point point) => new Vector3((float)point.x, (float)point.y, (float)point.z);

        public static Point ToPoint(this Vector3 vector) => new Point(vector.x, vector.y, vector.z);

        /// <summary>Material colours are in gamma space, regardless of the project's colour space.</summary>
        internal static Color ToColor(this Rgba color) => new Color(color.r, color.g, color.b, color.a).gamma;

        internal static Transform AddChild(this Transform parent, string name)
        {
            var child = new GameObject(name) { layer = parent.gameObject.layer };
            child.transform.SetParent(parent, false);
            return child.transform;
        }

        internal static Transform AddChild(this Transform parent, Node node)
        {
            Transform child = parent.AddChild(node.Name);
            Quat rotation = node.Transform.rotation;
            child.localPosition = node.Transform.translation.ToVector();
            child.localRotation = new Quaternion((float)rotation.x, (float)rotation.y, (float)rotation.z, (float)rotation.w);
            child.localScale = node.Transform.scale.ToVector();
            return child;
        }

        internal static Transform[] GetJointTransforms(this Node node, Transform[] nodeTransforms) =>
            node.Joints.Select(jointNodeIndex => nodeTransforms[jointNodeIndex]).ToArray();
    }
}

using System.Collections.Generic;
using System.Linq;
using UnityEngine;

namespace Meshwright.Components
{
    /// <summary>Creates rigid and skinned mesh renderers.</summary>
    internal static class RendererFactory
    {
        /// <summary>
        /// Adds a renderer for <paramref name="mesh"/>, skinned if <paramref name="node"/> has joints or the mesh
        /// has blend shapes.
        /// </summary>
        public static Renderer AddRenderer(GameObject gameObject, Mesh mesh, Node node, Transform[] nodeTransforms)
        {
            if (node.Joints.Length == 0 && mesh.blendShapeCount == 0)
            {
                gameObject.AddComponent<MeshFilter>().sharedMesh = mesh;
                return gameObject.AddComponent<MeshRenderer>();
            }
            var renderer = gameObject.AddComponent<SkinnedMeshRenderer>();
            renderer.localBounds = mesh.bounds;
            if (node.Joints.Length > 0)
            {
                BindSkin(renderer, mesh, node.GetJointTransforms(nodeTransforms), node.InverseBindsAs<Matrix4x4>());
            }
            renderer.sharedMesh = mesh;
            return renderer;
        }

        private static void BindSkin(SkinnedMeshRenderer renderer, Mesh mesh, Transform[] joints, Matrix4x4[] inverseBinds)
        {
            Matrix4x4[] meshBindPoses = mesh.bindposes;
            if (meshBindPoses.Length == 0)
            {
                mesh.bindposes = inverseBinds;
                renderer.bones = joints;
            }
            else
            {
                renderer.bones = joints.Select((joint, index) =>
                    CreateCorrectedBone(joint, inverseBinds[index] * meshBindPoses[index].inverse)).ToArray();
            }
            Transform rootBone = GetSelfAndAncestors(joints[0]).First(ancestor => joints.All(joint => joint.IsChildOf(ancestor)));
            renderer.rootBone = rootBone;

            // The bounds are relative to the root bone, and contain the mesh with every bone chain fully extended.
            float maxChainLength = joints.Max(joint => GetSelfAndAncestors(joint).TakeWhile(bone => bone != rootBone)
                .Sum(bone => (bone.position - bone.parent.position).magnitude));
            float meshDiagonal = (joints[0].localToWorldMatrix * inverseBinds[0]).MultiplyVector(mesh.bounds.size).magnitude;
            float rootScale = rootBone.lossyScale.magnitude / Vector3.one.magnitude;
            renderer.localBounds = new Bounds(
                Vector3.zero, Vector3.one * (2 * (maxChainLength + meshDiagonal) / Mathf.Max(rootScale, 1e-9f)));
        }

        /// <summary>
        /// A project's mesh is shared and rarely readable, so its bind poses cannot be changed. If the
        /// part's axes or units differ from the skeleton's, a new child of the bone applies the correction.
        /// </summary>
        private static Transform CreateCorrectedBone(Transform bone, Matrix4x4 correctionMatrix)
        {
            if (Enumerable.Range(0, 16).All(index => Mathf.Abs(correctionMatrix[index] - Matrix4x4.identity[index]) < 1e-5f))
            {
                return bone;
            }
            Vector3 xAxis = correctionMatrix.GetColumn(0), yAxis = correctionMatrix.GetColumn(1),
                zAxis = correctionMatrix.GetColumn(2);
            Transform correctedBone = bone.AddChild($"{bone.name} (fitted)");
            correctedBone.localPosition = correctionMatrix.GetColumn(3);
            correctedBone.localRotation = Quaternion.LookRotation(zAxis.normalized, yAxis.normalized);
            correctedBone.localScale =
                new Vector3(xAxis.magnitude * Mathf.Sign(correctionMatrix.determinant), yAxis.magnitude, zAxis.magnitude);
            return correctedBone;
        }

        private static IEnumerable<Transform> GetSelfAndAncestors(Transform transform)
        {
            for (Transform ancestor = transform; ancestor != null; ancestor = ancestor.parent)
            {
                yield return ancestor;
            }
        }
    }
}

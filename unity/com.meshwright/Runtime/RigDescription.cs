using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using UnityEngine;

namespace Meshwright.Components
{
    /// <summary>Describes a Unity object hierarchy as rig nodes for the library. It reads no vertices.</summary>
    internal sealed class RigDescription
    {
        private readonly Dictionary<Transform, int> _nodeIndexByTransform = new Dictionary<Transform, int>();

        /// <summary>A skeleton contributes its skins, which define the bind pose, but no meshes.</summary>
        public RigDescription(Transform root, bool isSkeleton)
        {
            CollectTransforms(root);
            foreach (Transform transform in Transforms)
            {
                int parentIndex = transform == root ? -1 : _nodeIndexByTransform[transform.parent];
                var node = new RigNode { Name = transform.name, Parent = parentIndex };
                // A prefab's root may encode the units and axes of its file. Its position is ignored.
                if (transform != root || !isSkeleton)
                {
                    Quaternion rotation = transform.localRotation.normalized;
                    node.Transform = new Trs
                    {
                        translation = transform == root ? default : transform.localPosition.ToPoint(),
                        rotation = new Quat(rotation.x, rotation.y, rotation.z, rotation.w),
                        scale = transform.localScale.ToPoint(),
                    };
                }
                if (transform.TryGetComponent(out Renderer renderer) && GetSharedMesh(renderer) is Mesh mesh)
                {
                    DescribeRenderer(renderer, mesh, node, isSkeleton);
                }
                Nodes.Add(node);
            }
        }

        public List<Transform> Transforms { get; } = new List<Transform>();

        public List<RigNode> Nodes { get; } = new List<RigNode>();

        /// <summary>The renderer of each node that has a mesh, in node order.</summary>
        public List<Renderer> Renderers { get; } = new List<Renderer>();

        /// <summary>Returns a null reference, never a destroyed Unity object, if there is no mesh.</summary>
        public static Mesh GetSharedMesh(Renderer renderer)
        {
            Mesh mesh = renderer is SkinnedMeshRenderer skinnedRenderer ? skinnedRenderer.sharedMesh
                : renderer.TryGetComponent(out MeshFilter meshFilter) ? meshFilter.sharedMesh : null;
            return mesh != null ? mesh : null;
        }

        private void CollectTransforms(Transform transform)
        {
            _nodeIndexByTransform[transform] = Transforms.Count;
            Transforms.Add(transform);
            for (int childIndex = 0; childIndex < transform.childCount; childIndex++)
            {
                CollectTransforms(transform.GetChild(childIndex));
            }
        }

        private void DescribeRenderer(Renderer renderer, Mesh mesh, RigNode node, bool isSkeleton)
        {
            Transform[] bones = renderer is SkinnedMeshRenderer skinnedRenderer ? skinnedRenderer.bones : Array.Empty<Transform>();
            Matrix4x4[] bindPoses = renderer is SkinnedMeshRenderer ? mesh.bindposes : Array.Empty<Matrix4x4>();
            if (bones.Length == bindPoses.Length && bones.All(bone => bone != null && _nodeIndexByTransform.ContainsKey(bone)))
            {
                node.Joints = Array.ConvertAll(bones, bone => _nodeIndexByTransform[bone]);
                node.InverseBinds = MemoryMarshal.Cast<Matrix4x4, float>(bindPoses.AsSpan()).ToArray();
            }
            else if (!isSkeleton)
            {
                throw new MeshwrightException(
                    Status.Dress, $"`{node.Name}` references a bone outside the hierarchy of `{Transforms[0].name}`; " +
                    "keep its bones in the prefab, and disable Optimize Game Objects");
            }
            if (!isSkeleton)
            {
                node.HasMesh = true;
                node.MorphNames = Enumerable.Range(0, mesh.blendShapeCount).Select(mesh.GetBlendShapeName).ToArray();
                Renderers.Add(renderer);
            }
        }
    }
}

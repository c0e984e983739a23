using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    /// <summary>Transforms and skins models as an engine does. Matrix4x4 has the library's memory layout.</summary>
    internal static class ReferenceEngine
    {
        public static Vector3 ToVector(this Point point) => new Vector3((float)point.x, (float)point.y, (float)point.z);

        public static Point ToPoint(this Vector3 vector) => new Point(vector.X, vector.Y, vector.Z);

        public static Node[] GetNodes(this Model model) => Enumerable.Range(0, model.NodeCount).Select(model.GetNode).ToArray();

        public static T[] ReadChannel<T>(this Model model, int primitiveIndex, Channel channel) where T : unmanaged
        {
            Primitive primitive = model.GetPrimitive(primitiveIndex);
            var elements = new T[channel == Channel.Index32 ? primitive.IndexCount : primitive.VertexCount];
            model.Read(primitiveIndex, channel, 0, elements.Length, elements.AsSpan());
            return elements;
        }

        /// <summary>
        /// Returns each node's model-space matrix. <paramref name="boneMatrices"/> overrides the first nodes.
        /// </summary>
        public static Matrix4x4[] ComputeWorldMatrices(Node[] nodes, params Matrix4x4[] boneMatrices)
        {
            Matrix4x4[] worldMatrices = boneMatrices.Concat(new Matrix4x4[nodes.Length - boneMatrices.Length]).ToArray();
            for (int index = boneMatrices.Length; index < nodes.Length; index++)
            {
                Trs transform = nodes[index].Transform;
                Quat rotation = transform.rotation;
                worldMatrices[index] = Matrix4x4.CreateScale(transform.scale.ToVector())
                    * Matrix4x4.CreateFromQuaternion(
                        new Quaternion((float)rotation.x, (float)rotation.y, (float)rotation.z, (float)rotation.w))
                    * Matrix4x4.CreateTranslation(transform.translation.ToVector())
                    * (nodes[index].Parent < 0 ? Matrix4x4.Identity : worldMatrices[nodes[index].Parent]);
            }
            return worldMatrices;
        }

        /// <summary>Returns the skinned model-space position and normal of every vertex.</summary>
        public static IEnumerable<(Vector3 Position, Vector3 Normal)> TransformVertices(
            this Model model, params Matrix4x4[] boneMatrices)
        {
            Node[] nodes = model.GetNodes();
            Matrix4x4[] worldMatrices = ComputeWorldMatrices(nodes, boneMatrices);
            foreach (var (node, worldMatrix) in nodes.Zip(worldMatrices, ValueTuple.Create))
            {
                Matrix4x4[] palette = node.InverseBindsAs<Matrix4x4>()
                    .Zip(node.Joints, (inverseBind, joint) => inverseBind * worldMatrices[joint]).ToArray();
                foreach (int primitiveIndex in Enumerable.Range(node.FirstPrimitive, node.PrimitiveCount))
                {
                    Vector3[] positions = model.ReadChannel<Vector3>(primitiveIndex, Channel.Position);
                    Vector3[] normals = model.ReadChannel<Vector3>(primitiveIndex, Channel.Normal);
                    ulong[] packedJointIndices =
                        palette.Length > 0 ? model.ReadChannel<ulong>(primitiveIndex, Channel.Joints) : null;
                    Vector4[] weights = palette.Length > 0 ? model.ReadChannel<Vector4>(primitiveIndex, Channel.Weights) : null;
                    for (int vertexIndex = 0; vertexIndex < positions.Length; vertexIndex++)
                    {
                        Matrix4x4 GetJointMatrix(int influenceIndex) =>
                            palette[(ushort)(packedJointIndices[vertexIndex] >> (16 * influenceIndex))];
                        Matrix4x4 vertexMatrix = packedJointIndices == null ? worldMatrix
                            : GetJointMatrix(0) * weights[vertexIndex].X + GetJointMatrix(1) * weights[vertexIndex].Y
                                + GetJointMatrix(2) * weights[vertexIndex].Z + GetJointMatrix(3) * weights[vertexIndex].W;
                        yield return (
                            Vector3.Transform(positions[vertexIndex], vertexMatrix),
                            Vector3.Normalize(Vector3.TransformNormal(normals[vertexIndex], vertexMatrix)));
                    }
                }
            }
        }

        /// <summary>Returns the stage's events up to and including the first one of <paramref name="kind"/>.</summary>
        public static async Task<List<StageEvent>> TakeEventsUntil(this Stage stage, EventKind kind)
        {
            var events = new List<StageEvent>();
            while (events.LastOrDefault()?.Kind != kind)
            {
                if (stage.NextEvent() is StageEvent stageEvent)
                {
                    events.Add(stageEvent);
                }
                else
                {
                    await Task.Yield();
                }
            }
            return events;
        }
    }
}

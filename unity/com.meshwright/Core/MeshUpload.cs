using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>
    /// Writes one primitive into an engine's buffers, in batches. It uses the layout that Unity's
    /// skinning requires: one stream each for deformed attributes, static attributes and skin influences.
    /// </summary>
    public sealed class MeshUpload
    {
        private const int VerticesPerBatch = 1 << 14;

        private readonly Model _model;
        private readonly int _primitiveIndex;
        private readonly List<VertexField> _fields = new List<VertexField>();
        private readonly List<int> _strides = new List<int>();
        private readonly float[] _boundsMin = { float.MaxValue, float.MaxValue, float.MaxValue };
        private readonly float[] _boundsMax = { float.MinValue, float.MinValue, float.MinValue };

        public MeshUpload(Model model, int primitive)
        {
            (_model, _primitiveIndex, Primitive) = (model, primitive, model.GetPrimitive(primitive));
            AddFieldIf(true, 0, Channel.Position, 3);
            AddFieldIf(true, 0, Channel.Normal, 3);
            AddFieldIf(Primitive.HasTangents, 0, Channel.Tangent, 4);
            // Weights must be in stream 2, so white vertex colours fill stream 1 if it would be empty.
            bool isSkinned = Primitive.JointSetCount > 0;
            AddFieldIf(Primitive.HasColors || (isSkinned && Primitive.UvSetCount == 0), 1, Channel.Color, 4);
            AddFieldIf(Primitive.UvSetCount > 0, 1, Channel.Uv, 2);
            AddFieldIf(Primitive.UvSetCount > 1, 1, Channel.Uv, 2, set: 1);
            AddFieldIf(isSkinned, 2, Channel.Weights, 4);
            AddFieldIf(isSkinned, 2, Channel.Joints, 4);
        }

        /// <summary>Returns the buffer of a vertex stream, or the index buffer for -1.</summary>
        public delegate Span<byte> Buffers(int stream);

        public Primitive Primitive { get; }

        /// <summary>The attributes in memory order. Joints are 16-bit integers, and all others are floats.</summary>
        public IReadOnlyList<VertexField> Fields => _fields;

        /// <summary>The size in bytes of one vertex in each stream.</summary>
        public IReadOnlyList<int> Strides => _strides;

        public bool HasWideIndices => Primitive.VertexCount > ushort.MaxValue;

        /// <summary>The bounding box of the positions, valid after <see cref="WriteAsync"/>.</summary>
        public (Point Min, Point Max) Bounds =>
            (new Point(_boundsMin[0], _boundsMin[1], _boundsMin[2]), new Point(_boundsMax[0], _boundsMax[1], _boundsMax[2]));

        public async Task WriteAsync(Buffers buffers, FrameBudget budget, CancellationToken cancel)
        {
            for (int firstVertex = 0; firstVertex < Primitive.VertexCount; firstVertex += VerticesPerBatch)
            {
                await budget.Step(cancel);
                WriteVertices(buffers, firstVertex, Math.Min(VerticesPerBatch, Primitive.VertexCount - firstVertex));
            }
            var (indexChannel, indexSize) = HasWideIndices ? (Channel.Index32, 4) : (Channel.Index16, 2);
            // Batches of whole triangles are written fastest.
            for (int firstIndex = 0; firstIndex < Primitive.IndexCount; firstIndex += 6 * VerticesPerBatch)
            {
                await budget.Step(cancel);
                int indexCount = Math.Min(6 * VerticesPerBatch, Primitive.IndexCount - firstIndex);
                _model.Read(_primitiveIndex, indexChannel, firstIndex, indexCount, buffers(-1).Slice(firstIndex * indexSize));
            }
        }

        private void AddFieldIf(bool isPresent, int streamIndex, Channel channel, int componentCount, int set = 0)
        {
            if (!isPresent)
            {
                return;
            }
            if (streamIndex == _strides.Count)
            {
                _strides.Add(0);
            }
            _fields.Add(new VertexField(channel, set, componentCount, streamIndex, _strides[streamIndex]));
            _strides[streamIndex] += componentCount * (channel == Channel.Joints ? 2 : 4);
        }

        private void WriteVertices(Buffers getBuffer, int firstVertex, int vertexCount)
        {
            foreach (VertexField field in _fields)
            {
                int stride = _strides[field.Stream];
                Span<byte> destination =
                    getBuffer(field.Stream).Slice(firstVertex * stride, vertexCount * stride).Slice(field.Offset);
                // Unity skins with four weights in descending order, of which lower quality settings use a prefix.
                Channel sourceChannel = field.Channel switch
                {
                    Channel.Joints => Channel.LargestJoints,
                    Channel.Weights => Channel.LargestWeights,
                    _ => field.Channel,
                };
                _model.Read(_primitiveIndex, sourceChannel, firstVertex, vertexCount, destination, stride, field.Set);
                if (field.Channel == Channel.Position)
                {
                    ExpandBounds(MemoryMarshal.Cast<byte, float>(destination), stride / 4);
                }
            }
        }

        private void ExpandBounds(Span<float> vertexFloats, int floatStride)
        {
            for (int axis = 0; axis < 3; axis++)
            {
                var (min, max) = (_boundsMin[axis], _boundsMax[axis]);
                for (int index = axis; index < vertexFloats.Length; index += floatStride)
                {
                    float coordinate = vertexFloats[index];
                    min = coordinate < min ? coordinate : min;
                    max = coordinate > max ? coordinate : max;
                }
                (_boundsMin[axis], _boundsMax[axis]) = (min, max);
            }
        }
    }

    /// <summary>The location of a channel in the vertex streams.</summary>
    public readonly struct VertexField
    {
        internal VertexField(Channel channel, int set, int dimension, int stream, int offset) =>
            (Channel, Set, Dimension, Stream, Offset) = (channel, set, dimension, stream, offset);

        public Channel Channel { get; }

        public int Set { get; }

        public int Dimension { get; }

        public int Stream { get; }

        /// <summary>The byte offset within a vertex of the stream.</summary>
        public int Offset { get; }
    }
}

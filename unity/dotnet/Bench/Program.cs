using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;

namespace Meshwright.Bench
{
    /// <summary><c>Bench load|copy|pack|managed FILE REPEATS</c> prints the triangle count and the minimum time.</summary>
    internal static class Program
    {
        private const Convention MirroredConvention = Convention.MirrorX | Convention.FlipV;

        private static readonly (Channel, int ComponentCount)[] ChannelLayouts =
        {
            (Channel.Index32, 1), (Channel.Position, 3), (Channel.Normal, 3), (Channel.Color, 4), (Channel.Uv, 2),
        };

        private static void Main(string[] arguments)
        {
            if (arguments[0] == "features")
            {
                FeatureBenchmarks.RunJobs(
                    arguments[1], int.Parse(arguments[2], CultureInfo.InvariantCulture), arguments[3].Split(','));
                return;
            }
            // A loader returns a function that counts the triangles and frees the model, which is not timed.
            Func<string, Func<long>> loadModel = arguments[0] switch
            {
                "load" => LoadNative,
                "copy" => LoadAndCopyArrays,
                "pack" => LoadAndPackArrays,
                _ => LoadManaged,
            };
            // Warm up, so that JIT compilation and loading of the native library are not timed.
            string warmupPath = Path.GetTempFileName();
            File.WriteAllText(warmupPath, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
            loadModel(warmupPath)();
            File.Delete(warmupPath);

            var (minSeconds, triangleCount) = (double.MaxValue, 0L);
            for (int remainingRunCount = int.Parse(arguments[2], CultureInfo.InvariantCulture); remainingRunCount > 0; remainingRunCount--)
            {
                var stopwatch = Stopwatch.StartNew();
                Func<long> countTrianglesAndFree = loadModel(arguments[1]);
                minSeconds = Math.Min(minSeconds, stopwatch.Elapsed.TotalSeconds);
                triangleCount = countTrianglesAndFree();
            }
            Console.WriteLine(FormattableString.Invariant($"{{\"triangles\":{triangleCount},\"seconds\":{minSeconds:F9} }}"));
        }

        /// <summary>Does the same work as the Rust library's <c>load</c>.</summary>
        private static Func<long> LoadNative(string path) =>
            CreateTriangleCounter(Model.Load(path, convention: Convention.Gltf));

        /// <summary>Loads, then copies mirrored data into one new managed array per channel of each primitive.</summary>
        private static Func<long> LoadAndCopyArrays(string path)
        {
            Model model = Model.Load(path, convention: MirroredConvention);
            var channelArrays = new List<int[]>();
            for (int primitiveIndex = 0; primitiveIndex < model.PrimitiveCount; primitiveIndex++)
            {
                Primitive primitive = model.GetPrimitive(primitiveIndex);
                foreach (var (channel, componentCount) in ChannelLayouts)
                {
                    int elementCount = CountElements(primitive, channel);
                    if (elementCount > 0)
                    {
                        channelArrays.Add(new int[elementCount * componentCount]);
                        model.Read(primitiveIndex, channel, 0, elementCount, channelArrays[^1].AsSpan());
                    }
                }
            }
            return CreateTriangleCounter(model);
        }

        /// <summary>Loads, then copies into one array per channel of the whole model, like <see cref="LoadManaged"/>.</summary>
        private static Func<long> LoadAndPackArrays(string path)
        {
            Model model = Model.Load(path, convention: MirroredConvention);
            Primitive[] primitives = Enumerable.Range(0, model.PrimitiveCount).Select(model.GetPrimitive).ToArray();
            foreach (var (channel, componentCount) in ChannelLayouts)
            {
                Span<int> destination =
                    new int[primitives.Sum(primitive => CountElements(primitive, channel)) * componentCount];
                for (int primitiveIndex = 0; primitiveIndex < primitives.Length && !destination.IsEmpty; primitiveIndex++)
                {
                    int elementCount = CountElements(primitives[primitiveIndex], channel);
                    if (elementCount > 0)
                    {
                        model.Read(primitiveIndex, channel, 0, elementCount, destination);
                        destination = destination.Slice(elementCount * componentCount);
                    }
                }
            }
            return CreateTriangleCounter(model);
        }

        private static int CountElements(Primitive primitive, Channel channel) => channel switch
        {
            Channel.Index32 => primitive.IndexCount,
            Channel.Normal when !primitive.HasNormals => 0,
            Channel.Color when !primitive.HasColors => 0,
            Channel.Uv when primitive.UvSetCount == 0 => 0,
            _ => primitive.VertexCount,
        };

        private static Func<long> CreateTriangleCounter(Model model) => () =>
        {
            using (model)
            {
                return Enumerable.Range(0, model.PrimitiveCount).Select(model.GetPrimitive)
                    .Where(primitive => primitive.Topology == Topology.Triangles).Sum(primitive => primitive.IndexCount / 3L);
            }
        };

        /// <summary>
        /// <c>ReadLine</c>, <c>Split</c> and <c>Parse</c> to indexed triangles, as typical C# loaders do.
        /// It uses fan triangulation, and ignores groups and materials.
        /// </summary>
        private static Func<long> LoadManaged(string path)
        {
            var (positions, uvs, normals) = (new List<float>(), new List<float>(), new List<float>());
            var (interleavedVertices, indices, faceIndices) = (new List<float>(), new List<int>(), new List<int>());
            var colors = new List<float>();
            var vertexIndexByCorner = new Dictionary<(int, int, int), int>();
            using var reader = new StreamReader(path);
            while (reader.ReadLine() is string line)
            {
                string[] tokens = line.Split(' ', StringSplitOptions.RemoveEmptyEntries);
                switch (tokens.FirstOrDefault())
                {
                    case "v":
                        ParseFloats(tokens, 1, 3, positions);
                        ParseFloats(tokens, 4, tokens.Length >= 7 ? 3 : 0, colors);
                        break;
                    case "vt":
                        ParseFloats(tokens, 1, 2, uvs);
                        break;
                    case "vn":
                        ParseFloats(tokens, 1, 3, normals);
                        break;
                    case "f":
                        faceIndices.Clear();
                        for (int cornerIndex = 1; cornerIndex < tokens.Length; cornerIndex++)
                        {
                            faceIndices.Add(WeldVertex(tokens[cornerIndex].Split('/')));
                        }
                        for (int cornerIndex = 2; cornerIndex < faceIndices.Count; cornerIndex++)
                        {
                            indices.Add(faceIndices[0]);
                            indices.Add(faceIndices[cornerIndex - 1]);
                            indices.Add(faceIndices[cornerIndex]);
                        }
                        break;
                }
            }
            return () => indices.Count / 3;

            int WeldVertex(string[] cornerFields)
            {
                var cornerKey = (ResolveIndex(cornerFields, 0, positions.Count / 3), ResolveIndex(cornerFields, 1, uvs.Count / 2),
                    ResolveIndex(cornerFields, 2, normals.Count / 3));
                // A corner with only a position index uses it as the vertex index.
                if (cornerFields.Length == 1)
                {
                    return cornerKey.Item1;
                }
                if (!vertexIndexByCorner.TryGetValue(cornerKey, out int vertexIndex))
                {
                    vertexIndexByCorner[cornerKey] = vertexIndex = vertexIndexByCorner.Count;
                    AppendAttribute(positions, cornerKey.Item1, 3);
                    AppendAttribute(uvs, cornerKey.Item2, 2);
                    AppendAttribute(normals, cornerKey.Item3, 3);
                }
                return vertexIndex;
            }

            void AppendAttribute(List<float> attributeValues, int index, int componentCount)
            {
                for (int component = 0; index >= 0 && component < componentCount; component++)
                {
                    interleavedVertices.Add(attributeValues[index * componentCount + component]);
                }
            }
        }

        private static void ParseFloats(string[] tokens, int firstToken, int valueCount, List<float> attributeValues)
        {
            for (int tokenIndex = firstToken; tokenIndex < firstToken + valueCount; tokenIndex++)
            {
                attributeValues.Add(float.Parse(tokens[tokenIndex], CultureInfo.InvariantCulture));
            }
        }

        private static int ResolveIndex(string[] cornerFields, int fieldIndex, int elementCount)
        {
            int objIndex = fieldIndex < cornerFields.Length && cornerFields[fieldIndex] != ""
                ? int.Parse(cornerFields[fieldIndex], CultureInfo.InvariantCulture) : 0;
            return objIndex < 0 ? elementCount + objIndex : objIndex - 1;
        }
    }
}

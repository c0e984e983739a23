using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    internal static class LoadTests
    {
        private sealed class SynchronousProgress : IProgress<LoadProgress>
        {
            public Action<LoadProgress> OnReport { get; set; }

            public void Report(LoadProgress value) => OnReport(value);
        }

        public static async Task LoadReportsNamesTexturesAndProgress()
        {
            var progressReports = new List<LoadProgress>();
            using Model model =
                await Model.LoadAsync(Fixtures.TunnelPath, progress: new SynchronousProgress { OnReport = progressReports.Add });
            Assert.True(model.GetNodes().Any(node => node.Name == "ore-cart"), "the model has the node ore-cart");
            Assert.True(model.MaxError < 0.00025 && model.Warnings.Length == 0, "MaxError is below 0.25 mm, with no warnings");
            Assert.Equal(progressReports.Last().Done, new System.IO.FileInfo(Fixtures.TunnelPath).Length);
            Assert.Equal(progressReports.Last().Fraction, 1f);
            Assert.Equal(model.ImageCount, Directory.GetFiles("samples/tunnel", "*.png").Length);
        }

        public static async Task PathsAndNamesAreUnicode()
        {
            using Model model = await Model.LoadAsync(Fixtures.WriteFile("巷道 é.obj", "o 北🚇\n" + Fixtures.TriangleObj));
            Assert.Equal(model.GetNode(0).Name, "北🚇");
        }

        public static async Task InvalidInputThrowsWithItsCause()
        {
            byte[] truncatedObj = Encoding.UTF8.GetBytes("v 0 0 0\nf 1 2 3\n");
            await Assert.FailsWith(Status.Malformed, "truncated.obj:2", () => Model.LoadAsync("truncated.obj", truncatedObj));
            await Assert.FailsWith(
                Status.Malformed, Fixtures.TunnelPath, () => Model.LoadAsync(Fixtures.TunnelPath, Array.Empty<byte>()));
            await Assert.FailsWith(Status.Io, "absent.obj", () => Model.LoadAsync("absent.obj"));
            await Assert.FailsWith(Status.InvalidArgument, "null", () => Model.Load(null));
            await Assert.FailsWith(Status.InvalidArgument, "zero", () => Model.Load(Fixtures.TunnelPath + "\0.png"));
            await Assert.FailsWith(
                Status.InvalidArgument, "scale", () => Model.Load(Fixtures.TunnelPath, new LoadSettings { Scale = 0 }));
            await Assert.FailsWith(Status.InvalidArgument, "finite",
                () => Model.Load(Fixtures.TunnelPath, new LoadSettings { Scale = double.NaN }));
            await Assert.FailsWith(Status.InvalidArgument, "`\"x` is not a CSS",
                () => Model.Load(Fixtures.TunnelPath, new LoadSettings { Color = "\"x" }));
        }

        public static async Task InvalidReadsThrow()
        {
            using Model model = Model.Load(Fixtures.WriteFile("triangle.obj", Fixtures.TriangleObj));
            await Assert.FailsWith(
                Status.ShortBuffer, "expected 36", () => model.Read(0, Channel.Position, 0, 3, new float[8].AsSpan()));
            await Assert.FailsWith(Status.ShortBuffer, "has 36 bytes",
                () => model.Read(0, Channel.Position, 0, 3, new float[9].AsSpan(), stride: -1));
            await Assert.FailsWith(
                Status.InvalidArgument, "3 vertices", () => model.Read(0, Channel.Position, -1, 3, new float[9].AsSpan()));
            await Assert.FailsWith(
                Status.InvalidArgument, "channel", () => model.Read(0, (Channel)99, 0, 3, new float[9].AsSpan()));
            await Assert.FailsWith(Status.InvalidArgument, "uv_set", () => model.ReadChannel<Vector2>(0, Channel.Uv));
            await Assert.FailsWith(Status.InvalidArgument, "node", () => model.GetNode(-1));
        }

        public static async Task CancellationCancelsTheLoadTask()
        {
            using var cancellationSource = new CancellationTokenSource();
            var progress = new SynchronousProgress { OnReport = _ => cancellationSource.Cancel() };
            Task<Model> loadTask =
                Model.LoadAsync(Fixtures.WriteTriangleStrip(200_000), progress: progress, cancel: cancellationSource.Token);
            await Assert.Throws<OperationCanceledException>(() => loadTask);
            Assert.True(loadTask.IsCanceled, "the task is cancelled");
        }

        public static async Task DisposeDuringConcurrentReadThrowsInTheReader()
        {
            Model model = Model.Load(Fixtures.TunnelPath);
            var firstReadCompleted = new TaskCompletionSource<bool>();
            Task readerTask = Task.Run(() =>
            {
                while (model.ReadChannel<Vector3>(0, Channel.Position).Length > 0)
                {
                    firstReadCompleted.TrySetResult(true);
                }
            });
            await firstReadCompleted.Task;
            model.Dispose();
            model.Dispose();
            await Assert.Throws<ObjectDisposedException>(() => readerTask);
        }

        public static async Task UploadSpansFramesAndUses32BitIndicesAbove65535Vertices()
        {
            foreach (int vertexCount in new[] { 65_535, 65_536 })
            {
                using Model model = Model.Load(Fixtures.WriteTriangleStrip(vertexCount));
                var upload = new MeshUpload(model, 0);
                Assert.Equal(upload.HasWideIndices, vertexCount > 65_535);
                var vertexBuffer = new byte[vertexCount * upload.Strides.Single()];
                var indexBuffer = new byte[upload.Primitive.IndexCount * (upload.HasWideIndices ? 4 : 2)];
                int startFrame = Program.FrameNumber;
                await upload.WriteAsync(streamIndex => streamIndex < 0
                    ? indexBuffer : vertexBuffer, new FrameBudget(() => Program.FrameNumber, () => 0), default);

                Assert.True(Program.FrameNumber - startFrame >= 4, "the upload spans at least 4 frames");
                Assert.Near(upload.Bounds.Min, new Point(-255, 0, 0));
                Assert.Near(upload.Bounds.Max, new Point(0, 255, 0));
                Vector3[] interleavedVectors = MemoryMarshal.Cast<byte, Vector3>(vertexBuffer.AsSpan()).ToArray();
                Assert.True(interleavedVectors.Where((_, index) => index % 2 == 0)
                    .SequenceEqual(model.ReadChannel<Vector3>(0, Channel.Position)), "positions match");
                Assert.True(interleavedVectors.Where((_, index) => index % 2 == 1)
                    .SequenceEqual(model.ReadChannel<Vector3>(0, Channel.Normal)), "normals match");
                IEnumerable<int> writtenIndices = Enumerable.Range(0, upload.Primitive.IndexCount)
                    .Select(index => upload.HasWideIndices
                        ? BitConverter.ToInt32(indexBuffer, 4 * index) : BitConverter.ToUInt16(indexBuffer, 2 * index));
                Assert.True(writtenIndices.SequenceEqual(model.ReadChannel<int>(0, Channel.Index32)), "indices match");
            }
        }

        public static async Task UploadKeepsTheFourLargestOfEightWeights()
        {
            float[] positionAndWeights = { 0, 0, 0, 0.05f, 0.3f, 0.05f, 0.2f, 0.05f, 0.2f, 0.05f, 0.1f };
            string bufferBase64 = Convert.ToBase64String(positionAndWeights.SelectMany(BitConverter.GetBytes)
                .Concat(new byte[] { 0, 1, 2, 3, 4, 5, 6, 7 }).ToArray());
            string FormatAccessor(int byteOffset, int componentType, string accessorType) =>
                $"{{'bufferView':0,'byteOffset':{byteOffset},'componentType':{componentType},'count':1,'type':'{accessorType}'}}";
            string gltfJson =
                "{'asset':{'version':'2.0'},'nodes':[{},{},{},{},{},{},{},{},{'mesh':0,'skin':0}],'skins':[{'joints':[0,1,2,3,4,5,6,7]}]," +
                "'meshes':[{'primitives':[{'mode':0,'attributes':{'POSITION':0,'WEIGHTS_0':1,'WEIGHTS_1':2,'JOINTS_0':3,'JOINTS_1':4}}]}]," +
                $"'accessors':[{FormatAccessor(0, 5126, "VEC3")},{FormatAccessor(12, 5126, "VEC4")},{FormatAccessor(28, 5126, "VEC4")},{FormatAccessor(44, 5121, "VEC4")},{FormatAccessor(48, 5121, "VEC4")}]," +
                $"'bufferViews':[{{'buffer':0,'byteLength':52}}],'buffers':[{{'byteLength':52,'uri':'data:application/octet-stream;base64,{bufferBase64}'}}]}}";
            using Model model = Model.Load(Fixtures.WriteFile("eight.gltf", gltfJson.Replace('\'', '"')));
            byte[][] buffers = { new byte[2], new byte[24], new byte[16], new byte[24] };
            await new MeshUpload(model, 0)
                .WriteAsync(streamIndex => buffers[streamIndex + 1], new FrameBudget(() => 0, () => 1e9), default);
            var influences = Enumerable.Range(0, 4).Select(rank =>
                (Joint: BitConverter.ToUInt16(buffers[3], 16 + 2 * rank),
                    ScaledWeight: Math.Round(8 * BitConverter.ToSingle(buffers[3], 4 * rank), 3)));
            Assert.JoinedEqual(influences.OrderBy(influence => influence.Joint), "(1, 3) (3, 2) (5, 2) (7, 1)");
        }

        public static async Task UploadSortsWeightsInDescendingOrder()
        {
            using Model model = Model.Load("samples/character/wardrobe.glb");
            var frameBudget = new FrameBudget(() => 0, () => 1e9);
            var vertexWeights = Enumerable.Empty<float[]>();
            foreach (int primitiveIndex in Enumerable.Range(0, model.PrimitiveCount)
                .Where(candidateIndex => model.GetPrimitive(candidateIndex).JointSetCount > 0))
            {
                var upload = new MeshUpload(model, primitiveIndex);
                int vertexCount = upload.Primitive.VertexCount;
                byte[][] vertexStreams = upload.Strides.Select(stride => new byte[stride * vertexCount]).ToArray();
                byte[] indexBuffer = new byte[4 * upload.Primitive.IndexCount];
                await upload.WriteAsync(streamIndex => streamIndex < 0 ? indexBuffer : vertexStreams[streamIndex], frameBudget, default);
                vertexWeights = vertexWeights.Concat(Enumerable.Range(0, vertexCount).Select(vertex =>
                    Enumerable.Range(0, 4)
                        .Select(rank => BitConverter.ToSingle(vertexStreams[2], 24 * vertex + 4 * rank)).ToArray()));
            }
            Assert.True(vertexWeights.Any(weights => weights[1] > 0), "some vertices have several influences");
            Assert.True(vertexWeights.All(weights => weights.SequenceEqual(weights.OrderByDescending(weight => weight))),
                "weights descend");
        }

        public static void PixelsAreRepackedForUnityShaders()
        {
            Fixtures.WriteFile("steel.mtl", "newmtl steel\nPm 0.5\nPr 0.5\n");
            using Model model =
                Model.Load(Fixtures.WriteFile("steel.obj", "mtllib steel.mtl\nusemtl steel\n" + Fixtures.TriangleObj));
            byte[] pixel = { 9, 100, 200, 0 };
            model.GetMaterial(0).RepackForUnity(TextureRole.MetallicRoughness, pixel);
            Assert.JoinedEqual(pixel, "100 100 200 205");
        }
    }
}

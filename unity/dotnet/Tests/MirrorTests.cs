using System;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    /// <summary>Compares results in Unity's convention with the file's values, or with unmirrored results.</summary>
    internal static class MirrorTests
    {
        private static readonly float[] LoadScales = { 1, 0.01f };
        private static readonly Vector3[] CornerPositions = { new Vector3(1, 2, 3), new Vector3(5, 3, 2), new Vector3(2, 6, 5) };
        private static readonly Vector2[] CornerUvs = { new Vector2(0.1f, 0.2f), new Vector2(0.9f, 0.2f), new Vector2(0.1f, 0.7f) };

        private static Vector3 MirrorX(Vector3 vector) => new Vector3(-vector.X, vector.Y, vector.Z);

        private static string WriteSlopedTriangle()
        {
            File.Copy("samples/tunnel/rock.png", Path.Combine(Fixtures.TempDirectory, "normals.png"), overwrite: true);
            Fixtures.WriteFile("slope.mtl", "newmtl rock\nnorm normals.png\nmap_Kd -s 2 4 -o 0.25 0.5 normals.png\n");
            return Fixtures.WriteFile(
                "slope.obj",
                "mtllib slope.mtl\nusemtl rock\nv 1 2 3\nv 5 3 2\nv 2 6 5\nvt 0.1 0.2\nvt 0.9 0.2\nvt 0.1 0.7\nf 1/1 2/2 3/3\n");
        }

        public static async Task AsymmetricModelMatchesItsMirroredFileCoordinates()
        {
            foreach (float scale in LoadScales)
            {
                var offset = new Vector3(0.5f, 0, -0.25f);
                using Model model =
                    Model.Load(WriteSlopedTriangle(), new LoadSettings { Scale = scale, Offset = offset.ToPoint() });
                var vertices = model.TransformVertices().ToArray();
                Vector3 expectedNormal = MirrorX(Vector3.Normalize(
                    Vector3.Cross(CornerPositions[1] - CornerPositions[0], CornerPositions[2] - CornerPositions[0])));
                int[] indices = model.ReadChannel<int>(0, Channel.Index32);
                foreach (var (vertexIndex, cornerIndex) in indices.Zip("021", (index, digit) => (index, digit - '0')))
                {
                    Assert.Near(vertices[vertexIndex].Position, MirrorX(CornerPositions[cornerIndex] * scale + offset));
                    Assert.Near(vertices[vertexIndex].Normal, expectedNormal, 1e-4);
                    Assert.True(Vector2.Distance(model.ReadChannel<Vector2>(0, Channel.Uv)[vertexIndex], CornerUvs[cornerIndex]) < 1e-6,
                        "V starts at the bottom");

                    // U increases along the first edge, and V along the second.
                    Vector4 tangentWithSign = model.ReadChannel<Vector4>(0, Channel.Tangent)[vertexIndex];
                    var tangent = new Vector3(tangentWithSign.X, tangentWithSign.Y, tangentWithSign.Z);
                    Assert.Near(tangent, MirrorX(Vector3.Normalize(CornerPositions[1] - CornerPositions[0])), 1e-4);
                    Vector3 bitangent = Vector3.Cross(expectedNormal, tangent) * tangentWithSign.W;
                    Assert.True(Vector3.Dot(bitangent, MirrorX(CornerPositions[2] - CornerPositions[0])) > 0, "the bitangent follows V");
                }
                // Unity's front faces are clockwise in a left-handed space, so the same cross product gives the normal.
                Vector3[] facePositions = indices.Select(index => vertices[index].Position).ToArray();
                Assert.Near(
                    Vector3.Normalize(Vector3.Cross(facePositions[1] - facePositions[0], facePositions[2] - facePositions[0])), expectedNormal, 1e-4);

                using var stage = new Stage();
                stage.Add("slope", model);
                await stage.TakeEventsUntil(EventKind.Loaded);
                Vector3 centroid = (facePositions[0] + facePositions[1] + facePositions[2]) / 3;
                StageHit hit = stage.Pick((centroid + expectedNormal).ToPoint(), (-expectedNormal).ToPoint());
                Assert.Near(hit.Point, centroid.ToPoint());
                Assert.Near(hit.Normal, expectedNormal.ToPoint(), 1e-4);
                Assert.Near(hit.FilePoint, ((CornerPositions[0] + CornerPositions[1] + CornerPositions[2]) / 3).ToPoint(), 1e-4);
            }
        }

        public static async Task ImagesAndUvTransformsHaveABottomLeftOrigin()
        {
            using Model gltfModel = Model.Load(WriteSlopedTriangle(), convention: Convention.Gltf),
                unityModel = Model.Load(WriteSlopedTriangle());
            SurfaceMap map = unityModel.GetTexture(0, TextureRole.BaseColor);
            Assert.Equal((map.Scale, map.Offset), ((2f, 4f), (0.25f, 0.5f)));
            Assert.True(!gltfModel.GetPrimitive(0).HasTangents, "the glTF convention generates no tangents");

            using DecodedImage topDownImage = await gltfModel.DecodeAsync(0), bottomUpImage = await unityModel.DecodeAsync(0);
            byte[] ReadRow(DecodedImage image, int rowIndex)
            {
                var rowBytes = new byte[4 * image.Width];
                image.ReadRows(rowIndex, 1, rowBytes);
                return rowBytes;
            }
            Assert.True(ReadRow(topDownImage, 3).SequenceEqual(ReadRow(bottomUpImage, bottomUpImage.Height - 4))
                && !ReadRow(topDownImage, 3).SequenceEqual(ReadRow(bottomUpImage, 3)), "rows are reversed");
        }

        public static async Task EngineSkinningOfAPosedAvatarMatchesTheCore()
        {
            const string OutfitChoices = "coat=003,hair=003,@Head=HardHat";
            foreach (float scale in LoadScales)
            {
                using WardrobeData gltfWardrobe = await Fixtures.OpenSampleWardrobe(Convention.Gltf),
                    unityWardrobe = await Fixtures.OpenSampleWardrobe(scale: scale);
                using Outfit referenceOutfit = await gltfWardrobe.DressAsync(null, Change.Outfit, null, OutfitChoices);
                using Outfit outfit = await unityWardrobe.DressAsync(null, Change.Outfit, null, OutfitChoices);
                using Model posedModel = referenceOutfit.Freeze("wave", 0.6f), restModel = referenceOutfit.Freeze();
                var expectedVertices = posedModel.TransformVertices().ToArray();
                Assert.True(expectedVertices.Zip(restModel.TransformVertices(),
                    (posedVertex, restVertex) => (posedVertex.Position - restVertex.Position).Length()).Max() > 0.3, "the clip raises an arm");

                var boneMatrices = new Matrix4x4[unityWardrobe.BoneCount];
                outfit.ReadBones("wave", 0.6f, MemoryMarshal.Cast<Matrix4x4, float>(boneMatrices.AsSpan()));
                int vertexIndex = 0;
                for (int slotIndex = 0; slotIndex < unityWardrobe.Slots.Count; slotIndex++)
                {
                    using Model part = await unityWardrobe.BindAsync(slotIndex, outfit.GetSlot(slotIndex).Variant);
                    foreach (var (position, normal) in part.TransformVertices(boneMatrices))
                    {
                        Assert.Near(position, MirrorX(expectedVertices[vertexIndex].Position) * scale, 1e-5 * scale);
                        Assert.Near(normal, MirrorX(Vector3.Normalize(expectedVertices[vertexIndex++].Normal)), 1e-3);
                    }
                }
                Assert.Equal(vertexIndex, expectedVertices.Length);

                // Only one arm is raised, so this ray detects a missing mirror transform.
                Vector3 armPosition = expectedVertices.Zip(restModel.TransformVertices(),
                    (posedVertex, restVertex) => (posedVertex.Position, Displacement: (posedVertex.Position - restVertex.Position).Length()))
                    .Where(vertex => vertex.Displacement > 0.3).OrderBy(vertex => vertex.Displacement).First().Position;
                using Stage gltfStage = new Stage(Convention.Gltf), unityStage = new Stage();
                using Model mirroredModel = outfit.Freeze("wave", 0.6f);
                gltfStage.Add("a", posedModel);
                unityStage.Add("a", mirroredModel);
                var rayDirection = new Vector3(0.013f, 0.007f, -1);
                StageHit gltfHit = gltfStage.Pick((armPosition - rayDirection).ToPoint(), rayDirection.ToPoint());
                StageHit unityHit = unityStage.Pick(
                    (MirrorX(armPosition - rayDirection) * scale).ToPoint(), MirrorX(rayDirection).ToPoint());
                Assert.Equal(unityHit.Part, gltfHit.Part);
                Assert.Near(unityHit.Point.ToVector(), MirrorX(gltfHit.Point.ToVector()) * scale, 1e-4 * scale);
            }
        }

        public static async Task MirroredNodeTransformsMatchTheBoneMatrices()
        {
            using WardrobeData unityWardrobe = await Fixtures.OpenSampleWardrobe();
            using Outfit outfit = await unityWardrobe.DressAsync(null, Change.Outfit, null, null);
            using Model skeleton = unityWardrobe.GetSkeleton();
            var boneMatrices = new Matrix4x4[unityWardrobe.BoneCount];
            outfit.ReadBones(null, 0, MemoryMarshal.Cast<Matrix4x4, float>(boneMatrices.AsSpan()));
            foreach (var (nodeMatrix, boneMatrix) in
                ReferenceEngine.ComputeWorldMatrices(skeleton.GetNodes()).Zip(boneMatrices, ValueTuple.Create))
            {
                Assert.Near(Vector3.Transform(CornerPositions[0], nodeMatrix), Vector3.Transform(CornerPositions[0], boneMatrix));
            }
        }

        public static void RotatedNodeIsMirroredWithItsVertices()
        {
            string gltfJson =
                "{'asset':{'version':'2.0'},'nodes':[{'rotation':[0.1,0.5,0.7,0.5],'translation':[1,2,3],'children':[1]}," +
                "{'translation':[4,5,7],'mesh':0}],'meshes':[{'primitives':[{'mode':0,'attributes':{'POSITION':0}}]}]," +
                "'accessors':[{'componentType':5126,'count':1,'type':'VEC3'}]}";
            string path = Fixtures.WriteFile("rotated-node.gltf", gltfJson.Replace('\'', '"'));
            using Model gltfModel = Model.Load(path, convention: Convention.Gltf), unityModel = Model.Load(path);
            Assert.Near(
                unityModel.TransformVertices().Single().Position, MirrorX(gltfModel.TransformVertices().Single().Position));
        }
    }
}

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Numerics;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    internal static class DressTests
    {
        private static int FindSlot(this WardrobeData wardrobe, string name) =>
            wardrobe.Slots.TakeWhile(slot => slot.Name != name).Count();

        private static RigNode CreateBone(string name, int parentIndex, double x, double y, double zAngle = 0) => new RigNode
        {
            Name = name,
            Parent = parentIndex,
            Transform = new Trs
            {
                translation = new Point(x, y, 0),
                rotation = new Quat(0, 0, Math.Sin(zAngle / 2), Math.Cos(zAngle / 2)),
                scale = new Point(1, 1, 1),
            },
        };

        /// <summary>Creates a skinned mesh whose joints have these bind positions and no bind rotation.</summary>
        private static RigNode CreateSkinnedMesh(string name, params (int NodeIndex, float X, float Y)[] joints) => new RigNode
        {
            Name = name,
            Parent = 0,
            HasMesh = true,
            Joints = joints.Select(joint => joint.NodeIndex).ToArray(),
            InverseBinds = MemoryMarshal.Cast<Matrix4x4, float>(joints.Select(
                joint => Matrix4x4.CreateTranslation(-joint.X, -joint.Y, 0)).ToArray().AsSpan()).ToArray(),
            MorphNames = new[] { "bulge" },
        };

        /// <summary>Creates the character's skin, which defines its bind pose.</summary>
        private static RigNode CreateBodySkin()
        {
            RigNode bodyNode = CreateSkinnedMesh("Body", (1, 0, 1), (2, 0.3f, 1.4f), (3, 0, 1.7f));
            MemoryMarshal.Cast<float, Matrix4x4>(bodyNode.InverseBinds.AsSpan())[1] *= Matrix4x4.CreateRotationZ(-MathF.PI / 2);
            bodyNode.HasMesh = false;
            return bodyNode;
        }

        private static WardrobeFile CreateSkeletonFile() => new WardrobeFile(FileRole.Skeleton, "hero", new[]
        {
            CreateBone("Hero", -1, 0, 0), CreateBone("Hips", 0, 0, 1), CreateBone("Arm.L", 1, 0.3, 0.4, Math.PI / 2),
            CreateBone("Head", 1, 0, 0.7), CreateBodySkin(),
        });

        public static async Task PartsListedInAManifestGetTangents()
        {
            File.Copy("samples/tunnel/rock.png", Path.Combine(Fixtures.TempDirectory, "dents.png"));
            File.Copy("samples/character/skeleton.glb", Path.Combine(Fixtures.TempDirectory, "bones.glb"));
            Fixtures.WriteFile("hat.mtl", "newmtl dented\nnorm dents.png\n");
            Fixtures.WriteFile(
                "hat.obj", "mtllib hat.mtl\no hat-tin\nusemtl dented\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3\n");
            string manifestPath = Fixtures.WriteFile("hats.json", "{\"files\":[\"hat.obj\"],\"skeleton\":\"bones.glb\"}");
            using WardrobeData wardrobe = await WardrobeData.OpenAsync(new[] { new WardrobeFile(FileRole.Manifest, manifestPath) });
            using Model part = await wardrobe.BindAsync(wardrobe.FindSlot("hat"), 0);
            Assert.Equal(part.GetPrimitive(0).HasTangents, true);
        }

        public static async Task PrefabsWithOtherUnitsAndAxesBindByNameAndGraftExtraBones()
        {
            var prefabFile = new WardrobeFile(FileRole.Parts, "coats", new[]
            {
                CreateBone("Coats", -1, 0, 0), CreateBone("mixamorig:Hips", 0, 0, 100),
                CreateBone("mixamorig:arm_l", 1, 30, 40), CreateBone("Cuff", 2, 10, 0),
                CreateBone("mixamorig:Head", 1, 0, 70), CreateSkinnedMesh("coat-short", (1, 0, 100)),
                CreateSkinnedMesh("coat-long", (1, 0, 100), (2, 30, 140), (3, 40, 140), (4, 0, 170)),
            });
            using WardrobeData wardrobe = await WardrobeData.OpenAsync(new[] { prefabFile, CreateSkeletonFile() });
            Assert.JoinedEqual(wardrobe.Slots.Single().Variants, "short long");
            using Model part = await wardrobe.BindAsync(0, 1);
            Node[] nodes = part.GetNodes();
            Assert.JoinedEqual(nodes.Last().Joints.Select(joint => nodes[joint].Name), "Hips Arm.L Cuff Head");
            Assert.Equal(part.GetPrimitive(nodes.Last().FirstPrimitive).Material, 1);

            Matrix4x4[] worldMatrices = ReferenceEngine.ComputeWorldMatrices(nodes);
            foreach (var (inverseBind, joint) in
                nodes.Last().InverseBindsAs<Matrix4x4>().Zip(nodes.Last().Joints, ValueTuple.Create))
            {
                Assert.Near(Vector3.Transform(new Vector3(45, 138, 7), inverseBind * worldMatrices[joint]),
                    new Vector3(0.45f, 1.38f, 0.07f));
            }
            using Outfit outfit = await wardrobe.DressAsync(null, Change.Morph, "Bulge", "0.5");
            Assert.Equal(outfit.GetMorphs()["bulge"], 0.5f);
        }

        public static async Task IncompatiblePartIsRejectedWithTheBoneName()
        {
            var prefabFile = new WardrobeFile(FileRole.Parts, "fish", new[] { CreateBone("Fish", -1, 0, 0),
                CreateBone("Fin", 0, 0, 1), CreateSkinnedMesh("tail-blue", (1, 0, 1)) });
            using WardrobeData wardrobe = await WardrobeData.OpenAsync(new[] { prefabFile, CreateSkeletonFile() });
            await Assert.FailsWith(Status.Dress, "Fin", () => wardrobe.DressAsync(null, Change.Wear, "tail", "blue"));

            var manifestFile = new WardrobeFile(
                FileRole.Manifest, "wardrobe.json", Encoding.UTF8.GetBytes("{\"aliases\":{\"Fin\":\"Hips\"}}"));
            using WardrobeData aliasedWardrobe =
                await WardrobeData.OpenAsync(new[] { prefabFile, CreateSkeletonFile(), manifestFile });
            using Model part = await aliasedWardrobe.BindAsync(0, 0);
            Assert.JoinedEqual(part.GetNodes().Last().Joints, "1");
        }

        public static async Task InvalidRigIsRejected()
        {
            Task OpenRig(params RigNode[] rig) =>
                WardrobeData.OpenAsync(new[] { new WardrobeFile(FileRole.Parts, "invalid", rig) });
            await Assert.FailsWith(Status.InvalidArgument, "after its parent", () => OpenRig(CreateBone("Loop", 0, 0, 0)));
            await Assert.FailsWith(Status.InvalidArgument, "joint index 7",
                () => OpenRig(CreateBone("Root", -1, 0, 0), CreateSkinnedMesh("a-b", (7, 0, 0))));
            await Assert.FailsWith(Status.InvalidArgument, "finite", () => OpenRig(CreateBone("Root", -1, double.NaN, 0)));
            await Assert.FailsWith(Status.InvalidArgument, "0 bind poses", () => OpenRig(new RigNode { Joints = new int[1] }));
        }

        public static async Task ModelWithoutBonesHasSlots()
        {
            RigNode CreateWheel(string name) => new RigNode { Name = name, HasMesh = true };
            using WardrobeData wardrobe = await WardrobeData.OpenAsync(new[]
            {
                new WardrobeFile(FileRole.Parts, "0/wheel-steel.prefab", new[] { CreateWheel("wheel-steel") }),
                new WardrobeFile(FileRole.Parts, "1/wheel-sport.prefab", new[] { CreateWheel("wheel-sport") }),
                new WardrobeFile(FileRole.Skeleton, "car", new[] { CreateBone("Car", -1, 0, 0), CreateBone("wheel", 0, 1, 0) }),
            });
            using Outfit outfit = await wardrobe.DressAsync(null, Change.Wear, "Wheel", "SPORT");
            using Model part = await wardrobe.BindAsync(0, outfit.GetSlot(0).Variant);
            Assert.Equal((part.NodeCount, part.GetPrimitive(0).Material), (3, 1));
        }

        public static async Task ChangesApplyInOrderAndRejectedChangeHasNoEffect()
        {
            using WardrobeData wardrobe = await Fixtures.OpenSampleWardrobe();
            var (createdParts, displayedCoats) = (new List<string>(), new List<string>());
            using var dresser = new Dresser<string>(wardrobe, async (_, part) =>
            {
                await Task.Yield();
                createdParts.Add(part.GetNodes().Last().Name);
                return createdParts.Last();
            }, (_, parts) => displayedCoats.Add(parts[wardrobe.FindSlot("coat")] ?? "none"));

            Task uncachedChange = dresser.Apply(Change.Wear, "coat", "003");
            Task rejectedChange = dresser.Apply(Change.Wear, "coat", "004");
            await dresser.Apply(Change.Wear, "coat", null);
            await uncachedChange;
            await Assert.FailsWith(Status.Dress, "004", () => rejectedChange);
            Assert.True(dresser.Apply(Change.Wear, "COAT", "003").IsCompletedSuccessfully,
                "a change to a cached part completes synchronously");
            Assert.JoinedEqual(displayedCoats, "coat-003 none coat-003");
            Assert.JoinedEqual(createdParts, "coat-003");
        }

        public static async Task OutfitWithTintsRoundTripsThroughJson()
        {
            var partsFile = new WardrobeFile(FileRole.Parts, "wardrobe.glb", File.ReadAllBytes("samples/character/wardrobe.glb"));
            using WardrobeData wardrobe = await WardrobeData.OpenAsync(new[] { partsFile }),
                unrelatedWardrobe = await Fixtures.OpenSampleWardrobe();
            using Outfit shuffledOutfit = await wardrobe.DressAsync(null, Change.Shuffle, null, "7");
            using Outfit tintedOutfit = await wardrobe.DressAsync(shuffledOutfit, Change.Tint, "coat", "red");
            using Outfit restoredOutfit = await wardrobe.DressAsync(null, Change.Outfit, null, tintedOutfit.ToJson());
            Assert.Equal(restoredOutfit.ToJson(), tintedOutfit.ToJson());
            Assert.Equal(restoredOutfit.GetSlot(wardrobe.FindSlot("coat")).Tint, new Rgba { r = 1, a = 1 });
            Assert.Equal(shuffledOutfit.GetSlot(wardrobe.FindSlot("coat")).Tint, null);
            await Assert.FailsWith(Status.InvalidArgument, "another wardrobe",
                () => unrelatedWardrobe.DressAsync(shuffledOutfit, Change.Next, "coat", null));
        }

        public static async Task BakedOutfitIsOneDrawCallWithTheSameBones()
        {
            using WardrobeData wardrobe = await Fixtures.OpenSampleWardrobe();
            using Outfit outfit = await wardrobe.DressAsync(null, Change.Outfit, null, "coat=003,@Head=HardHat");
            using Model bakedModel = await outfit.BakeAsync(), skeleton = wardrobe.GetSkeleton(),
                posedModel = outfit.Freeze("wave", 0.6f);
            Assert.Equal(bakedModel.PrimitiveCount, 1);
            Assert.JoinedEqual(bakedModel.GetNodes().Take(wardrobe.BoneCount).Select(node => node.Name),
                string.Join(" ", skeleton.GetNodes().Select(node => node.Name)));

            var boneMatrices = new Matrix4x4[wardrobe.BoneCount];
            outfit.ReadBones("wave", 0.6f, MemoryMarshal.Cast<Matrix4x4, float>(boneMatrices.AsSpan()));
            foreach (Func<Vector3, Vector3, Vector3> selectCorner in
                new Func<Vector3, Vector3, Vector3>[] { Vector3.Min, Vector3.Max })
            {
                Assert.Near(bakedModel.TransformVertices(boneMatrices).Select(vertex => vertex.Position).Aggregate(selectCorner),
                    posedModel.TransformVertices().Select(vertex => vertex.Position).Aggregate(selectCorner));
            }
            using Model culledModel = await outfit.BakeAsync(cull: true);
            Assert.True(culledModel.GetPrimitive(0).IndexCount < bakedModel.GetPrimitive(0).IndexCount,
                "occluded triangles are removed");
        }
    }
}

using System;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Text;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    /// <summary>The tests supply a mock response for each fetch event, so no URL is opened.</summary>
    internal static class StageTests
    {
        private const string BaseUrl = "https://models.invalid/";

        private static async Task<Download> RequestDownload(Stage stage, string id)
        {
            stage.Send("LoadObjModel", $"{{\"url\":\"{BaseUrl}{id}.obj\",\"id\":\"{id}\"}}");
            StageEvent fetchEvent = (await stage.TakeEventsUntil(EventKind.FetchModel)).Last();
            Assert.Equal(fetchEvent.Text, $"{BaseUrl}{id}.obj");
            return fetchEvent.Download;
        }

        private static void SendResponse(
            Download download, string body, int httpStatus = 200, string url = null, string error = null)
        {
            foreach (byte bodyByte in Encoding.UTF8.GetBytes(body))
            {
                download.Push(new[] { bodyByte }, body.Length);
            }
            download.End(httpStatus, url, error);
            download.Dispose();
        }

        private static IEnumerable<string> FormatEvents(IEnumerable<StageEvent> events) =>
            events.Where(stageEvent => stageEvent.Kind != EventKind.Progress)
                .Select(stageEvent => $"{stageEvent.Kind}:{stageEvent.Id}");

        private static async Task WaitUntilCancelled(Download download)
        {
            while (download.IsWanted)
            {
                await Task.Yield();
            }
        }

        public static async Task ReplaceCancelsEarlierPendingDownload()
        {
            using var stage = new Stage(hostFetches: true);
            SendResponse(await RequestDownload(stage, "old"), Fixtures.TriangleObj);
            await stage.TakeEventsUntil(EventKind.Loaded);
            using Download slowDownload = await RequestDownload(stage, "slow");
            stage.Send("SetLoadObjModelGlobalParam", "{\"addMode\":false}");
            SendResponse(await RequestDownload(stage, "fast"), Fixtures.TriangleObj);
            Assert.JoinedEqual(FormatEvents(await stage.TakeEventsUntil(EventKind.Loaded)),
                "Cancelled:slow Removed:old Added:fast Loaded:fast");
            await WaitUntilCancelled(slowDownload);
        }

        public static async Task LateReplaceKeepsModelsOfLaterRequests()
        {
            using var stage = new Stage(hostFetches: true);
            stage.Send("SetLoadObjModelGlobalParam", "{\"addMode\":false}");
            Download firstDownload = await RequestDownload(stage, "first");
            stage.Send("SetLoadObjModelGlobalParam", "{}");
            SendResponse(await RequestDownload(stage, "second"), Fixtures.TriangleObj);
            await stage.TakeEventsUntil(EventKind.Loaded);
            SendResponse(firstDownload, Fixtures.TriangleObj);
            Assert.JoinedEqual(FormatEvents(await stage.TakeEventsUntil(EventKind.Loaded)), "Added:first Loaded:first");
        }

        public static void OnlyRemovalsAndClearsRaiseRemoving()
        {
            using var stage = new Stage();
            using Model model = Model.Load(Fixtures.WriteFile("twice.obj", Fixtures.TriangleObj));
            var removedIds = new List<string>();
            stage.Removing += id => removedIds.Add(id ?? "all");
            stage.Add("a", model);
            stage.Add("a", model);
            stage.Remove("a");
            stage.Clear();
            stage.Send("ClearObjModel");
            Assert.JoinedEqual(removedIds, "a all all");
        }

        public static async Task FailureMessagesIncludeTheCause()
        {
            using var stage = new Stage(hostFetches: true);
            async Task AssertNextFailure(string expectedCause) =>
                Assert.Contains((await stage.TakeEventsUntil(EventKind.Failed)).Last().Text, expectedCause);

            SendResponse(await RequestDownload(stage, "missing"), "<html>", 404);
            await AssertNextFailure("missing.obj: the server responded with status 404");
            SendResponse(await RequestDownload(stage, "truncated"), Fixtures.TriangleObj, error: "connection reset");
            await AssertNextFailure("connection reset");
            SendResponse(await RequestDownload(stage, "malformed"), "v 0 0 0\nf 1 2 3\n");
            await AssertNextFailure("malformed.obj:2");
            (await RequestDownload(stage, "dropped")).Dispose();
            await AssertNextFailure("freed before");
            stage.Send("LoadObjModel", "{url");
            await AssertNextFailure("not a JSON object");
        }

        public static async Task ExternalResourcesResolveWithinTheOriginOfTheRedirectTarget()
        {
            using var stage = new Stage(hostFetches: true);
            SendResponse(await RequestDownload(stage, "pump"),
                "mtllib my pump.mtl\nusemtl red\nvt 0 0\n" + Fixtures.TriangleObj, url: "https://cdn.invalid/v2/pump.obj");
            StageEvent fetchEvent = (await stage.TakeEventsUntil(EventKind.FetchSideFile)).Last();
            Assert.Equal(fetchEvent.Text, "https://cdn.invalid/v2/my%20pump.mtl");
            SendResponse(fetchEvent.Download, "newmtl red\nKd 1 0 0\nmap_Kd https://other.invalid/red.png\n");
            fetchEvent = (await stage.TakeEventsUntil(EventKind.FetchSideFile)).Last();
            Assert.Equal(fetchEvent.Text, "https://cdn.invalid/v2/red.png");
            SendResponse(fetchEvent.Download, "", 404);
            foreach (string extension in
                "jpg jpeg tga tif tiff webp bmp dds".Split(' ').OrderBy(candidate => candidate, StringComparer.Ordinal))
            {
                fetchEvent = (await stage.TakeEventsUntil(EventKind.FetchSideFile)).Last();
                Assert.Equal(fetchEvent.Text, $"https://cdn.invalid/v2/red.{extension}");
                SendResponse(fetchEvent.Download, "", 404);
            }

            using Model model = stage.GetModel((await stage.TakeEventsUntil(EventKind.Loaded)).Last().Request);
            Assert.Equal(model.GetMaterial(0).BaseColor, new Rgba { r = 1, a = 1 });
            Assert.Contains(string.Concat(model.Warnings), "red.png");
        }

        public static async Task ClearAndDisposeCancelDownloads()
        {
            var stage = new Stage(hostFetches: true);
            using Download clearedDownload = await RequestDownload(stage, "cleared");
            stage.Clear();
            Assert.JoinedEqual(FormatEvents(await stage.TakeEventsUntil(EventKind.Cancelled)), "Cancelled:cleared");
            await WaitUntilCancelled(clearedDownload);
            using Download orphanedDownload = await RequestDownload(stage, "orphan");
            stage.Dispose();
            await WaitUntilCancelled(orphanedDownload);
            await Assert.Throws<ObjectDisposedException>(() => Task.Run(stage.Clear));
        }

        public static async Task RecolorWithNullRestoresTheFileMaterial()
        {
            using var stage = new Stage();
            stage.Send("SetLoadObjModelColor", "#0000ff");
            uint requestNumber =
                stage.Request("a", new Uri(Fixtures.WriteFile("name with spaces.obj", Fixtures.TriangleObj)).AbsoluteUri);
            Assert.Equal((await stage.TakeEventsUntil(EventKind.Added)).Last().Color, new Rgba { b = 1, a = 1 });
            using Model blueModel = stage.GetModel(requestNumber);
            Assert.Equal(blueModel.GetMaterial(0).BaseColor, new Rgba { b = 1, a = 1 });

            stage.Recolor("a", null);
            Assert.Equal((await stage.TakeEventsUntil(EventKind.Changed)).Last().Color, null);
            using Model restoredModel = stage.GetModel(requestNumber);
            Assert.Equal(Math.Round(restoredModel.GetMaterial(0).BaseColor.r, 3), 0.246);
            stage.Remove("a");
            Assert.Equal(stage.GetModel(requestNumber), null);
        }

        public static async Task SurveyModelIsPositionedAndPickedPreciselyInFloats()
        {
            using var stage = new Stage();
            string path = Fixtures.WriteFile(
                "far.obj", "o slab\nv 39512345.678 4 7\nv 39512345.678 4 9\nv 39512347.678 4 7\nf 1 2 3\n");
            using (Model model = Model.Load(path))
            {
                stage.Add("far", model);
            }
            stage.SetShift("far", new Point(10, 0, 0));
            Point shift = (await stage.TakeEventsUntil(EventKind.Changed)).Last().Point;
            using Model stagedModel = stage.GetModel(1);
            Vector3 renderPosition = Placement.Translations(stagedModel.GetNodes(), shift - stage.Origin).Single().ToVector()
                + stagedModel.ReadChannel<Vector3>(0, Channel.Position)[0];
            Assert.Near(renderPosition.ToPoint() + stage.Origin, new Point(-39512335.678, 4, 7), 0.00025);

            var (rayOrigin, rayDirection) = (renderPosition.ToPoint() + new Point(-0.5, 3, 0.5), new Point(0, -1, 0));
            StageHit hit = stage.Pick(rayOrigin, rayDirection);
            Assert.Equal((hit.Id, hit.Part, hit.Distance), ("far", "slab", 3.0));
            Assert.Near(hit.FilePoint, new Point(39512346.178, 4, 7.5), 0.00025);
            stage.SetVisible("far", false);
            Assert.Equal(stage.Pick(rayOrigin, rayDirection), null);
        }

        public static void RotatedGroupNodeDefersTheOriginOffsetToItsChildren()
        {
            string gltfJson = "{'asset':{'version':'2.0'},'nodes':[{'rotation':[0,1,0,0],'scale':[2,2,2],'children':[1]}," +
                "{'translation':[20000000.25,0,0],'mesh':0}],'meshes':[{'primitives':[{'mode':0,'attributes':{'POSITION':0}}]}]," +
                "'accessors':[{'componentType':5126,'count':1,'type':'VEC3'}]}";
            using Model model = Model.Load(Fixtures.WriteFile("rotated-group.gltf", gltfJson.Replace('\'', '"')));
            Assert.JoinedEqual(Placement.Translations(model.GetNodes(), new Point(-40_000_000, 0, 0))
                .Select(translation => translation.x * 4), "0 -1");
        }
    }
}

using System;
using System.Collections.Generic;

namespace Meshwright.Tests
{
    /// <summary>
    /// Checks that <see cref="ModelDisplay{TModel}"/> applies each command. The Rust tests cover the state machine.
    /// </summary>
    internal static class DisplayTests
    {
        /// <summary>A stage whose engine only logs calls. A model is logged as its id and its first request number.</summary>
        private sealed class FakeEngine : IDisposable
        {
            private readonly Model _triangleModel = Model.Load(Fixtures.WriteFile("display.obj", Fixtures.TriangleObj));

            public FakeEngine() => Display = new ModelDisplay<FakeModel>(
                Stage, addedEvent => new FakeModel(this, addedEvent), (_, model) => CallLog.Add($"upload:{model}"));

            public Stage Stage { get; } = new Stage(hostFetches: true);

            public ModelDisplay<FakeModel> Display { get; }

            public List<string> CallLog { get; } = new List<string>();

            public bool CanRestore { get; set; } = true;

            public void AddModel(string id) => Stage.Add(id, _triangleModel);

            public void RunFrame()
            {
                HandleEvents();
                Display.RollBack();
                HandleEvents();
            }

            /// <summary>Compares the calls since the last assertion.</summary>
            public void AssertLog(string expectedLog)
            {
                Assert.JoinedEqual(CallLog, expectedLog);
                CallLog.Clear();
            }

            public void Dispose()
            {
                Display.Dispose();
                Stage.Dispose();
                _triangleModel.Dispose();
            }

            private void HandleEvents()
            {
                while (Stage.NextEvent() is StageEvent stageEvent)
                {
                    stageEvent.Download?.Dispose();
                    Display.HandleEvent(stageEvent);
                }
                Display.EndBatch();
            }
        }

        private sealed class FakeModel : IDisplayedModel
        {
            private readonly FakeEngine _engine;
            private readonly uint _requestNumber;

            public FakeModel(FakeEngine engine, StageEvent addedEvent) =>
                (_engine, Id, _requestNumber) = (engine, addedEvent.Id, addedEvent.Request);

            public string Id { get; }

            public void ApplyLook(StageEvent stageEvent) => _engine.CallLog.Add($"update:{this}:{stageEvent.Text}");

            public bool TryAddToStage()
            {
                if (_engine.CanRestore)
                {
                    _engine.AddModel(Id);
                }
                return _engine.CanRestore;
            }

            public void Dispose() => _engine.CallLog.Add($"destroy:{this}");

            public override string ToString() => $"{Id}{_requestNumber}";
        }

        /// <summary>Displays a1, and starts the upload of a2, which replaces it.</summary>
        private static FakeEngine StartReplacement()
        {
            var engine = new FakeEngine();
            engine.AddModel("a");
            engine.RunFrame();
            engine.Display.FinishUpload(1, hasSucceeded: true);
            engine.AddModel("a");
            engine.RunFrame();
            engine.AssertLog("upload:a1 upload:a2");
            Assert.JoinedEqual(engine.Display.StagedModels, "a2");
            return engine;
        }

        public static void SuccessfulUploadDestroysTheReplacedModel()
        {
            using FakeEngine engine = StartReplacement();
            engine.Display.FinishUpload(2, hasSucceeded: true);
            engine.AssertLog("destroy:a1");
        }

        public static void FailedUploadRestoresTheReplacedModel()
        {
            using FakeEngine engine = StartReplacement();
            engine.Display.FinishUpload(2, hasSucceeded: false);
            engine.RunFrame();
            engine.AssertLog("destroy:a2 update:a1:a");
            Assert.JoinedEqual(engine.Display.StagedModels, "a1");

            engine.Stage.SetLabel("a", "restored");
            engine.RunFrame();
            engine.AssertLog("update:a1:restored");
        }

        public static void RollbackWaitsForPendingRequests()
        {
            using FakeEngine engine = StartReplacement();
            uint pendingRequest = engine.Stage.Request("b", "https://models.invalid/b.obj");
            engine.Display.HandleEvent(engine.Stage.NextEvent());
            engine.Display.FinishUpload(2, hasSucceeded: false);
            engine.Display.RollBack();
            using (Model failedModel = engine.Stage.GetModel(2))
            {
                Assert.True(failedModel != null, "the failed model is still on the stage");
            }

            engine.Stage.Cancel(pendingRequest);
            engine.RunFrame();
            engine.AssertLog("destroy:a2 update:a1:a");
        }

        public static void ModelThatCannotBeRestoredIsDestroyed()
        {
            using FakeEngine engine = StartReplacement();
            engine.CanRestore = false;
            engine.Display.FinishUpload(2, hasSucceeded: false);
            engine.RunFrame();
            engine.AssertLog("destroy:a2 destroy:a1");
            Assert.Equal(engine.Display.StagedModels.Count, 0);
        }

        public static void RemoveClearAndDisposeDestroyModelsImmediately()
        {
            var removalActions = new Action<FakeEngine>[]
            {
                engine => engine.Stage.Remove("a"), engine => engine.Stage.Clear(), engine => engine.Display.Dispose(),
            };
            foreach (Action<FakeEngine> removeModels in removalActions)
            {
                using FakeEngine engine = StartReplacement();
                removeModels(engine);
                engine.Display.FinishUpload(2, hasSucceeded: false);
                engine.AssertLog("destroy:a2 destroy:a1");
            }
        }
    }
}

using System;
using System.Collections.Generic;

namespace Meshwright
{
    /// <summary>The engine objects of one model. Disposing destroys them and cancels their upload.</summary>
    public interface IDisplayedModel : IDisposable
    {
        string Id { get; }

        /// <summary>Applies the colour, shift, label and visibility of an added or changed event.</summary>
        void ApplyLook(StageEvent look);

        /// <summary>Adds the model to the stage again with its current display properties. Returns false on failure.</summary>
        bool TryAddToStage();
    }

    /// <summary>
    /// Applies the library's display commands to an engine's objects. Replaced models stay displayed until
    /// the upload of their replacement succeeds, and are restored if it fails. Use it from one thread.
    /// </summary>
    /// <typeparam name="TModel">The engine objects of one model.</typeparam>
    public sealed unsafe class ModelDisplay<TModel> : IDisposable where TModel : class, IDisplayedModel
    {
        private readonly OwnedHandle _handle;
        private readonly Stage _stage;
        private readonly Func<StageEvent, TModel> _createModel;
        private readonly Action<StageEvent, TModel> _startUpload;
        private readonly Dictionary<uint, TModel> _stagedModelsByRequest = new Dictionary<uint, TModel>();
        private readonly Dictionary<uint, TModel> _retainedModelsByRequest = new Dictionary<uint, TModel>();

        /// <param name="stage">A stage whose events have not been taken yet. The caller owns it.</param>
        /// <param name="createModel">Creates the hidden root object for an added event.</param>
        /// <param name="startUpload">
        /// Starts the upload for a loaded event, which ends with <see cref="FinishUpload"/> unless it is
        /// cancelled. The model is null if a later command has removed the request's id.
        /// </param>
        public ModelDisplay(Stage stage, Func<StageEvent, TModel> createModel, Action<StageEvent, TModel> startUpload)
        {
            Native.mw_display_create(out _handle).ThrowIfFailed();
            (_stage, _createModel, _startUpload) = (stage, createModel, startUpload);
            stage.Removing += RemoveModels;
        }

        /// <summary>The models on the stage, including those that are still uploading.</summary>
        public IReadOnlyCollection<TModel> StagedModels => _stagedModelsByRequest.Values;

        /// <summary>Processes a stage event. Pass every event, in order.</summary>
        public void HandleEvent(StageEvent stageEvent)
        {
            using var arguments = new NativeArguments();
            byte* nativeId = arguments.CopyString(stageEvent.Id);
            Native.mw_display_handle_event(_handle, (int)stageEvent.Kind, stageEvent.Request, nativeId).ThrowIfFailed();
            ApplyCommands(stageEvent);
            if (stageEvent.Kind == EventKind.Changed && _stagedModelsByRequest.TryGetValue(stageEvent.Request, out TModel model))
            {
                model.ApplyLook(stageEvent);
            }
        }

        /// <summary>Destroys removed models that have no replacement. Call it when the stage has no more events.</summary>
        public void EndBatch()
        {
            Native.mw_display_end_batch(_handle).ThrowIfFailed();
            ApplyCommands();
        }

        /// <summary>
        /// Rolls back failed uploads, unless a request is pending. Call it in each frame after
        /// <see cref="EndBatch"/>, and then process the stage's new events.
        /// </summary>
        public void RollBack()
        {
            Native.mw_display_roll_back(_handle).ThrowIfFailed();
            ApplyCommands();
        }

        /// <summary>Reports the result of an upload. It does nothing after <see cref="Dispose"/>.</summary>
        public void FinishUpload(uint request, bool hasSucceeded)
        {
            if (!_handle.IsClosed)
            {
                Native.mw_display_finish_upload(_handle, request, hasSucceeded).ThrowIfFailed();
                ApplyCommands();
            }
        }

        /// <summary>Destroys all models.</summary>
        public void Dispose()
        {
            if (!_handle.IsClosed)
            {
                _stage.Removing -= RemoveModels;
                RemoveModels(null);
                _handle.Dispose();
            }
        }

        private void RemoveModels(string id)
        {
            using var arguments = new NativeArguments();
            Native.mw_display_remove(_handle, arguments.CopyString(id)).ThrowIfFailed();
            ApplyCommands();
        }

        /// <summary>
        /// Only the create, upload and restore commands read <paramref name="currentEvent"/>, which causes them.
        /// </summary>
        private void ApplyCommands(StageEvent currentEvent = null)
        {
            // A callback may dispose of this object.
            while (!_handle.IsClosed)
            {
                DisplayCommandInfo command;
                Native.mw_display_next_command(_handle, &command).ThrowIfFailed();
                if (command.kind == DisplayCommandKind.None)
                {
                    return;
                }
                ApplyCommand(command, currentEvent);
            }
        }

        private void ApplyCommand(in DisplayCommandInfo command, StageEvent currentEvent)
        {
            TModel model;
            switch (command.kind)
            {
                case DisplayCommandKind.Create:
                    _stagedModelsByRequest[command.request] = _createModel(currentEvent);
                    break;
                case DisplayCommandKind.Upload:
                    _startUpload(currentEvent, _stagedModelsByRequest.GetValueOrDefault(command.request));
                    break;
                case DisplayCommandKind.Retain when _stagedModelsByRequest.Remove(command.request, out model):
                    _retainedModelsByRequest[command.request] = model;
                    break;
                case DisplayCommandKind.Destroy
                    when _stagedModelsByRequest.Remove(command.request, out model) ||
                        _retainedModelsByRequest.Remove(command.request, out model):
                    model.Dispose();
                    break;
                case DisplayCommandKind.RemoveFromStage:
                    _stage.Remove(Interop.ReadString(command.id));
                    break;
                case DisplayCommandKind.AddToStage when _retainedModelsByRequest.TryGetValue(command.request, out model):
                    if (!model.TryAddToStage())
                    {
                        RemoveModels(model.Id);
                    }
                    break;
                case DisplayCommandKind.Restore when _retainedModelsByRequest.Remove(command.retained_request, out model):
                    _stagedModelsByRequest[command.request] = model;
                    model.ApplyLook(currentEvent);
                    break;
            }
        }
    }
}

using System;
using System.Runtime.InteropServices;

namespace Meshwright
{
    /// <summary>
    /// Named models in one world. For any completion order of the downloads, the final state equals
    /// that of running the successful requests in the order in which they were made.
    /// </summary>
    public sealed unsafe class Stage : NativeObject
    {
        private const string ClearMessage = "ClearObjModel";

        /// <param name="convention">The coordinate convention of all arguments and results.</param>
        /// <param name="hostFetches">Whether http and https URLs are emitted as events for the caller to fetch.</param>
        public Stage(Convention convention = Convention.Unity, bool hostFetches = false)
            : base(CreateHandle(convention, hostFetches)) { }

        /// <summary>
        /// Raised with the id on removal, and with null on clear, so that a host can distinguish them from a
        /// replace.
        /// </summary>
        public event Action<string> Removing;

        /// <summary>The world position that is rendered at zero, as of the last event taken.</summary>
        public Point Origin { get; private set; }

        /// <summary>Advances pending loads, and returns the oldest event or null. It never blocks.</summary>
        public StageEvent NextEvent()
        {
            EventInfo eventInfo;
            Native.mw_stage_next_event(Handle, &eventInfo).ThrowIfFailed();
            if (eventInfo.kind == EventKind.OriginMoved)
            {
                Origin = eventInfo.point;
            }
            return eventInfo.kind == EventKind.None ? null : new StageEvent(eventInfo);
        }

        /// <summary>Handles a page message. An invalid message emits a failed event.</summary>
        public void Send(string method, string argument = null)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_send(Handle, arguments.CopyString(method), arguments.CopyString(argument)).ThrowIfFailed();
            if (method == ClearMessage)
            {
                Removing?.Invoke(null);
            }
        }

        /// <summary>Requests a path or URL. If <paramref name="settings"/> is null, those of the page messages apply.</summary>
        /// <returns>The request number.</returns>
        public uint Request(string id, string source, LoadSettings settings = null)
        {
            using var arguments = new NativeArguments();
            uint requestNumber;
            Native.mw_stage_request(
                Handle, arguments.CopyString(id), arguments.CopyString(source), arguments.CopyString(settings?.ToJson()),
                &requestNumber).ThrowIfFailed();
            return requestNumber;
        }

        /// <summary>Adds a loaded model. The caller may dispose of <paramref name="model"/> afterwards.</summary>
        public void Add(string id, Model model)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_add(Handle, arguments.CopyString(id), model?.Handle ?? OwnedHandle.None).ThrowIfFailed();
        }

        public void Cancel(uint request) => Native.mw_stage_cancel(Handle, request).ThrowIfFailed();

        public void Remove(string id)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_remove(Handle, arguments.CopyString(id)).ThrowIfFailed();
            Removing?.Invoke(id);
        }

        public void Clear() => Send(ClearMessage);

        /// <summary>Overrides a model's base colours with a CSS colour. Null restores the file's materials.</summary>
        public void Recolor(string id, string color)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_recolor(Handle, arguments.CopyString(id), arguments.CopyString(color)).ThrowIfFailed();
        }

        public void SetVisible(string id, bool isVisible)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_set_visible(Handle, arguments.CopyString(id), isVisible).ThrowIfFailed();
        }

        /// <summary>Sets a model's world-space translation from its loaded position.</summary>
        public void SetShift(string id, Point shift)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_set_shift(Handle, arguments.CopyString(id), &shift).ThrowIfFailed();
        }

        public void SetLabel(string id, string label)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_set_label(Handle, arguments.CopyString(id), arguments.CopyString(label)).ThrowIfFailed();
        }

        /// <summary>Selects a model. Null clears the selection.</summary>
        public void Select(string id)
        {
            using var arguments = new NativeArguments();
            Native.mw_stage_select(Handle, arguments.CopyString(id)).ThrowIfFailed();
        }

        /// <summary>Fixes <see cref="Origin"/>. Null restores automatic selection.</summary>
        public void PinOrigin(Point? origin)
        {
            Point originValue = origin.GetValueOrDefault();
            Native.mw_stage_pin_origin(Handle, origin.HasValue ? &originValue : null).ThrowIfFailed();
        }

        /// <summary>
        /// Returns the model that a request loaded, in its current colour, or null if it is not on the stage.
        /// </summary>
        public Model GetModel(uint request)
        {
            Native.mw_stage_model(Handle, request, out OwnedHandle modelHandle).ThrowIfFailed();
            return modelHandle.IsInvalid ? null : new Model(modelHandle);
        }

        /// <summary>
        /// Returns the nearest visible hit of a ray. <paramref name="start"/> is relative to <see cref="Origin"/>.
        /// </summary>
        /// <returns>Null if the ray hits nothing.</returns>
        public StageHit Pick(Point start, Point direction)
        {
            HitInfo hitInfo;
            start += Origin;
            Native.mw_stage_pick(Handle, &start, &direction, &hitInfo).ThrowIfFailed();
            return hitInfo.id == null ? null : new StageHit(hitInfo, Origin);
        }

        private static OwnedHandle CreateHandle(Convention convention, bool hostFetches)
        {
            Native.mw_stage_create((uint)convention, hostFetches, out OwnedHandle stageHandle).ThrowIfFailed();
            return stageHandle;
        }
    }

    /// <summary>A state change or fetch request of a stage. <see cref="Kind"/> determines which properties are set.</summary>
    public sealed class StageEvent
    {
        internal unsafe StageEvent(in EventInfo eventInfo)
        {
            (Kind, Request, Point, IsVisible) = (eventInfo.kind, eventInfo.request, eventInfo.point, eventInfo.is_visible);
            (Id, Text) = (Interop.ReadString(eventInfo.id), Interop.ReadString(eventInfo.text));
            Color = eventInfo.has_color ? eventInfo.color : (Rgba?)null;
            Progress = new LoadProgress(eventInfo.done, eventInfo.total);
            Download = eventInfo.download.Item1 == 0 ? null : new Download(new OwnedHandle(eventInfo.download));
        }

        public EventKind Kind { get; }

        public uint Request { get; }

        public string Id { get; }

        /// <summary>A source, an error message, a label or a URL.</summary>
        public string Text { get; }

        /// <summary>A shift, or the new origin.</summary>
        public Point Point { get; }

        public Rgba? Color { get; }

        public bool IsVisible { get; }

        public LoadProgress Progress { get; }

        public Download Download { get; }
    }

    /// <summary>The intersection of a ray with a model.</summary>
    public sealed class StageHit
    {
        internal unsafe StageHit(in HitInfo hitInfo, Point origin)
        {
            (Id, Part) = (Interop.ReadString(hitInfo.id), Interop.ReadString(hitInfo.part));
            (Point, FilePoint) = (hitInfo.world_point - origin, hitInfo.file_point);
            (Normal, Distance) = (hitInfo.normal, hitInfo.distance);
        }

        public string Id { get; }

        /// <summary>The name of the object in the model.</summary>
        public string Part { get; }

        /// <summary>The position in render space, relative to the stage's origin.</summary>
        public Point Point { get; }

        /// <summary>The position in the file's coordinates.</summary>
        public Point FilePoint { get; }

        public Point Normal { get; }

        public double Distance { get; }
    }

    /// <summary>Receives the bytes that a stage has requested. They are parsed incrementally.</summary>
    public sealed unsafe class Download : NativeObject
    {
        internal Download(OwnedHandle handle) : base(handle) { }

        /// <summary>False once the request has ended, for example by cancellation.</summary>
        public bool IsWanted => Push(default, 0);

        /// <summary>
        /// Appends <paramref name="bytes"/>. <paramref name="total"/> is the expected byte count, or 0 if unknown.
        /// </summary>
        /// <returns>Whether the download should continue.</returns>
        public bool Push(ReadOnlySpan<byte> bytes, long total)
        {
            // Mono 6.8 lacks ReadOnlySpan<T>.GetPinnableReference.
            fixed (byte* bytePointer = &MemoryMarshal.GetReference(bytes))
            {
                return CheckDownloadStatus(Native.mw_download_push(Handle, bytePointer, (nuint)bytes.Length, total));
            }
        }

        /// <summary>Ends the download with the HTTP status, the URL after redirects, and any transport error.</summary>
        public void End(long httpStatus, string url = null, string error = null)
        {
            using var arguments = new NativeArguments();
            CheckDownloadStatus(
                Native.mw_download_end(Handle, (uint)httpStatus, arguments.CopyString(url), arguments.CopyString(error)));
        }

        /// <summary>Returns false if the request was cancelled, and throws for any other error.</summary>
        private static bool CheckDownloadStatus(Status status)
        {
            if (status != Status.Cancelled)
            {
                status.ThrowIfFailed();
            }
            return status == Status.Ok;
        }
    }
}

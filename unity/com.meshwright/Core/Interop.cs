using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Meshwright
{
    /// <summary>An error from the library. Its message names the file, line or bone that caused it.</summary>
    public sealed class MeshwrightException : Exception
    {
        public MeshwrightException(Status status, string message) : base(message) => Status = status;

        public Status Status { get; }
    }

    /// <summary>Owns native memory until it is disposed. It is thread-safe.</summary>
    public abstract class NativeObject : IDisposable
    {
        private protected NativeObject(OwnedHandle handle) => Handle = handle;

        internal OwnedHandle Handle { get; }

        public void Dispose()
        {
            Handle.Dispose();
            GC.SuppressFinalize(this);
        }
    }

    /// <summary>A library handle that is freed on disposal or finalization.</summary>
    internal sealed class OwnedHandle : SafeHandle
    {
        public static readonly OwnedHandle None = new OwnedHandle();

        [Preserve]
        public OwnedHandle() : base(IntPtr.Zero, ownsHandle: true) { }

        public OwnedHandle(Handle rawHandle) : this() => SetHandle((nint)rawHandle.Item1);

        public override bool IsInvalid => handle == IntPtr.Zero;

        protected override bool ReleaseHandle() => Native.mw_free(new Handle { Item1 = (nuint)(nint)handle }) == Status.Ok;
    }

    /// <summary>Unity's linker does not strip members that have an attribute of this name.</summary>
    [AttributeUsage(AttributeTargets.Constructor)]
    internal sealed class PreserveAttribute : Attribute { }

    internal static unsafe class Interop
    {
        public static void ThrowIfFailed(this Status status)
        {
            if (status == Status.Ok)
            {
                return;
            }
            string message = ReadString(Native.mw_last_error());
            throw status == Status.Cancelled
                ? new OperationCanceledException(message)
                : (Exception)new MeshwrightException(status, message);
        }

        public static string ReadString(byte* utf8Pointer) => Marshal.PtrToStringUTF8((IntPtr)utf8Pointer);
    }

    /// <summary>Unmanaged copies of a call's arguments, which are freed on disposal.</summary>
    internal sealed unsafe class NativeArguments : IDisposable
    {
        private readonly List<IntPtr> _allocations = new List<IntPtr>();

        public T* CopyArray<T>(T[] elements) where T : unmanaged
        {
            if (elements == null)
            {
                return null;
            }
            IntPtr allocation = Marshal.AllocHGlobal(checked((nint)sizeof(T) * elements.Length + 1));
            _allocations.Add(allocation);
            elements.CopyTo(new Span<T>((void*)allocation, elements.Length));
            return (T*)allocation;
        }

        public byte* CopyString(string text)
        {
            if (text != null && text.Contains('\0'))
            {
                throw new MeshwrightException(
                    Status.InvalidArgument, $"invalid string argument: zero (NUL) character at index {text.IndexOf('\0')}");
            }
            return text == null ? null : CopyArray(Encoding.UTF8.GetBytes(text + "\0"));
        }

        public void Dispose() => _allocations.ForEach(Marshal.FreeHGlobal);
    }
}

using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>
    /// Applies outfit changes to one character in an engine. Changes run in request order, and each
    /// is atomic. Use it from one thread.
    /// </summary>
    /// <typeparam name="TPart">The engine's objects for one part.</typeparam>
    public sealed class Dresser<TPart> : IDisposable where TPart : class
    {
        private readonly WardrobeData _wardrobe;
        private readonly Func<int, Model, Task<TPart>> _createPart;
        private readonly Action<Outfit, TPart[]> _showOutfit;
        private readonly CancellationToken _cancellationToken;
        private readonly Dictionary<(int Slot, int Variant), TPart> _partCache = new Dictionary<(int, int), TPart>();
        private Task _lastQueuedTask = Task.CompletedTask;

        /// <param name="wardrobe">The caller retains ownership.</param>
        /// <param name="prepare">Creates hidden objects from a slot index and its bound part. It is called once per part.</param>
        /// <param name="show">Displays each slot's part. A null part means an empty or hidden slot.</param>
        /// <param name="cancel">Cancels all pending changes.</param>
        public Dresser(
            WardrobeData wardrobe, Func<int, Model, Task<TPart>> prepare, Action<Outfit, TPart[]> show,
            CancellationToken cancel = default) =>
            (_wardrobe, _createPart, _showOutfit, _cancellationToken) = (wardrobe, prepare, show, cancel);

        /// <summary>The displayed outfit, initially null. It is disposed of at the next change.</summary>
        public Outfit Outfit { get; private set; }

        /// <summary>Queues a change. With a native library and cached parts, it completes synchronously.</summary>
        public Task Apply(Change change, string name, string value) => InTurn(async () =>
        {
            Outfit pendingOutfit = await _wardrobe.DressAsync(Outfit, change, name, value, _cancellationToken);
            try
            {
                var visibleParts = new TPart[_wardrobe.Slots.Count];
                for (int slotIndex = 0; slotIndex < visibleParts.Length; slotIndex++)
                {
                    var (variantIndex, isVisible, _) = pendingOutfit.GetSlot(slotIndex);
                    visibleParts[slotIndex] = isVisible ? await GetOrCreatePartAsync(slotIndex, variantIndex) : null;
                }
                _cancellationToken.ThrowIfCancellationRequested();
                // After the swap, `finally` disposes of the previous outfit.
                (Outfit, pendingOutfit) = (pendingOutfit, Outfit);
                _showOutfit(Outfit, visibleParts);
            }
            finally
            {
                pendingOutfit?.Dispose();
            }
        });

        /// <summary>Runs <paramref name="work"/> after earlier changes, and before later ones.</summary>
        public async Task InTurn(Func<Task> work)
        {
            // Enqueue before starting, because `show` may request another change.
            var completionSource = new TaskCompletionSource<bool>();
            Task previousTask = _lastQueuedTask;
            _lastQueuedTask = completionSource.Task;
            try
            {
                await previousTask;
                _cancellationToken.ThrowIfCancellationRequested();
                await work();
            }
            finally
            {
                completionSource.SetResult(true);
            }
        }

        public void Dispose() => Outfit?.Dispose();

        private async Task<TPart> GetOrCreatePartAsync(int slotIndex, int variantIndex)
        {
            if (!_partCache.TryGetValue((slotIndex, variantIndex), out TPart part))
            {
                using Model boundPart = await _wardrobe.BindAsync(slotIndex, variantIndex, _cancellationToken);
                _cancellationToken.ThrowIfCancellationRequested();
                _partCache[(slotIndex, variantIndex)] = part = await _createPart(slotIndex, boundPart);
            }
            return part;
        }
    }
}

using System;
using System.Diagnostics;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>Distributes main-thread work over frames. All callers share one time budget per frame.</summary>
    public sealed class FrameBudget
    {
        private readonly Func<int> _getFrameNumber;
        private readonly Func<double> _getBudgetMilliseconds;
        private readonly Stopwatch _stopwatch = new Stopwatch();
        private int? _currentFrameNumber;

        /// <param name="frame">Returns the current frame number.</param>
        /// <param name="milliseconds">Returns the time budget per frame.</param>
        public FrameBudget(Func<int> frame, Func<double> milliseconds) =>
            (_getFrameNumber, _getBudgetMilliseconds) = (frame, milliseconds);

        /// <summary>Await it before each unit of work. Every frame allows at least one unit.</summary>
        public async Task Step(CancellationToken cancel)
        {
            cancel.ThrowIfCancellationRequested();
            while (_currentFrameNumber == _getFrameNumber() && _stopwatch.Elapsed.TotalMilliseconds >= _getBudgetMilliseconds())
            {
                await Task.Yield();
                cancel.ThrowIfCancellationRequested();
            }
            if (_currentFrameNumber != _getFrameNumber())
            {
                _currentFrameNumber = _getFrameNumber();
                _stopwatch.Restart();
            }
        }
    }
}

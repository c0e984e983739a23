using System;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>The progress of a load, in bytes.</summary>
    public readonly struct LoadProgress
    {
        internal LoadProgress(double doneBytes, double totalBytes) => (Done, Total) = ((long)doneBytes, (long)totalBytes);

        public long Done { get; }

        /// <summary>The total byte count, or 0 while it is unknown.</summary>
        public long Total { get; }

        public float Fraction => Total > 0 ? Math.Min(1, (float)Done / Total) : 0;
    }

    /// <summary>Adapts native jobs to tasks. Jobs are polled, because IL2CPP restricts callbacks.</summary>
    internal static class Job
    {
        /// <summary>Takes ownership of <paramref name="jobHandle"/>. If it has already ended, the task is completed.</summary>
        public static async Task<T> GetResultAsync<T>(
            OwnedHandle jobHandle, Func<OwnedHandle, T> wrapResult, CancellationToken cancellationToken,
            IProgress<LoadProgress> progress = null)
        {
            using (jobHandle)
            {
                double reportedBytes = 0;
                for (JobInfo jobInfo = PollJob(jobHandle, 0); ;
                    jobInfo = await PollJobAsync(jobHandle).ConfigureAwait(ContinueOnCapturedContext))
                {
                    if (jobInfo.done > reportedBytes)
                    {
                        reportedBytes = jobInfo.done;
                        progress?.Report(new LoadProgress(jobInfo.done, jobInfo.total));
                    }
                    cancellationToken.ThrowIfCancellationRequested();
                    if (jobInfo.has_ended)
                    {
                        Native.mw_job_finish(jobHandle, out OwnedHandle resultHandle).ThrowIfFailed();
                        return wrapResult(resultHandle);
                    }
                }
            }
        }

#if UNITY_WEBGL && !UNITY_EDITOR
        // WebGL has one thread, and results from the worker arrive only between frames.
        private const bool ContinueOnCapturedContext = true;

        private static async Task<JobInfo> PollJobAsync(OwnedHandle jobHandle)
        {
            await Task.Yield();
            return PollJob(jobHandle, 0);
        }
#else
        private const bool ContinueOnCapturedContext = false;

        private static Task<JobInfo> PollJobAsync(OwnedHandle jobHandle) => Task.Run(() => PollJob(jobHandle, 15));
#endif

        private static unsafe JobInfo PollJob(OwnedHandle jobHandle, uint timeoutMilliseconds)
        {
            JobInfo jobInfo;
            Native.mw_job_poll(jobHandle, timeoutMilliseconds, &jobInfo).ThrowIfFailed();
            return jobInfo;
        }
    }
}

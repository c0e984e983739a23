using System;
using System.Collections.Concurrent;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    /// <summary>
    /// Runs every public method of the classes named <c>…Tests</c>, from the repository root. As in an
    /// engine, continuations run on the main thread in a later frame.
    /// </summary>
    internal sealed class Program : SynchronizationContext
    {
        private readonly ConcurrentQueue<Action> _continuations = new ConcurrentQueue<Action>();

        public static int FrameNumber { get; private set; }

        public override void Post(SendOrPostCallback callback, object state) => _continuations.Enqueue(() => callback(state));

        private static int Main()
        {
            var runner = new Program();
            SetSynchronizationContext(runner);
            MethodInfo[] testMethods = typeof(Program).Assembly.GetTypes()
                .Where(type => type.Name.EndsWith("Tests", StringComparison.Ordinal))
                .SelectMany(type => type.GetMethods(BindingFlags.Public | BindingFlags.Static)).ToArray();
            int passedCount = testMethods.Count(runner.RunTest);
            Directory.Delete(Fixtures.TempDirectory, recursive: true);
            Console.WriteLine($"{passedCount} of {testMethods.Length} tests passed");
            return passedCount > 0 && passedCount == testMethods.Length ? 0 : 1;
        }

        private bool RunTest(MethodInfo testMethod)
        {
            try
            {
                Task testTask = testMethod.Invoke(null, null) as Task ?? Task.CompletedTask;
                for (DateTime deadline = DateTime.UtcNow.AddMinutes(3); !testTask.IsCompleted; FrameNumber++)
                {
                    Assert.True(DateTime.UtcNow < deadline, "the test finishes within 3 minutes");
                    for (int remainingCount = _continuations.Count;
                        remainingCount > 0 && _continuations.TryDequeue(out Action continuation); remainingCount--)
                    {
                        continuation();
                    }
                    Thread.Sleep(1);
                }
                testTask.GetAwaiter().GetResult();
                return true;
            }
            catch (Exception error)
            {
                Console.WriteLine($"FAILED {testMethod.Name}: {error.InnerException ?? error}");
                return false;
            }
        }
    }
}

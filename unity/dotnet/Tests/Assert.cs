using System;
using System.Collections.Generic;
using System.Numerics;
using System.Threading.Tasks;

namespace Meshwright.Tests
{
    internal static class Assert
    {
        public static void True(bool condition, string expectation)
        {
            if (!condition)
            {
                throw new InvalidOperationException($"assertion failed: {expectation}");
            }
        }

        public static void Equal<T>(T actual, T expected) => True(Equals(actual, expected), $"{actual} equals {expected}");

        /// <summary>Compares <paramref name="actual"/>, joined with spaces, to <paramref name="expected"/>.</summary>
        public static void JoinedEqual<T>(IEnumerable<T> actual, string expected) => Equal(string.Join(" ", actual), expected);

        public static void Contains(string text, string substring) =>
            True(text.Contains(substring, StringComparison.Ordinal), $"'{text}' contains '{substring}'");

        public static void Near(Point actual, Point expected, double tolerance = 1e-5) =>
            True((actual - expected).Length <= tolerance, $"{actual} is within {tolerance} of {expected}");

        public static void Near(Vector3 actual, Vector3 expected, double tolerance = 1e-5) =>
            Near(actual.ToPoint(), expected.ToPoint(), tolerance);

        public static async Task<T> Throws<T>(Func<Task> operation) where T : Exception
        {
            try
            {
                await operation();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"expected {typeof(T).Name}, but nothing was thrown");
        }

        public static async Task FailsWith(Status expectedStatus, string messageSubstring, Func<Task> operation)
        {
            MeshwrightException error = await Throws<MeshwrightException>(operation);
            Contains(error.Message, messageSubstring);
            Equal(error.Status, expectedStatus);
        }

        public static Task FailsWith(Status expectedStatus, string messageSubstring, Action operation) =>
            FailsWith(expectedStatus, messageSubstring, () => Task.Run(operation));
    }
}

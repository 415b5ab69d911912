using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Kagami.Tests
{
    internal sealed class AssertionException : Exception
    {
        public AssertionException(string message) : base(message) { }
    }

    internal static class Assert
    {
        public static void True(bool condition, string what = "the condition")
        {
            if (!condition)
            {
                throw new AssertionException($"not true: {what}");
            }
        }

        public static void False(bool condition, string what = "the condition") => True(!condition, $"not ({what})");

        public static T NotNull<T>(T? value, string what = "the value") where T : class =>
            value ?? throw new AssertionException($"{what} is null");

        public static void Equal<T>(T want, T got, string what = "the value")
        {
            if (!EqualityComparer<T>.Default.Equals(want, got))
            {
                throw new AssertionException($"{what}: want <{want}>, got <{got}>");
            }
        }

        public static void SequenceEqual<T>(IEnumerable<T> want, IEnumerable<T> got, string what = "the sequence")
        {
            if (!want.SequenceEqual(got))
            {
                throw new AssertionException($"{what}:\nwant {string.Join(", ", want.Take(200))}\ngot  {string.Join(", ", got.Take(200))}");
            }
        }

        public static void Near(double want, double got, double tolerance, string what = "the value") =>
            True(Math.Abs(want - got) <= tolerance, $"{what}, {got}, is within {tolerance} of {want}");

        public static void Contains(string part, string text) =>
            True(text.Contains(part, StringComparison.Ordinal), $"<{text}> contains <{part}>");

        public static T Throws<T>(Action action, string what = "the action") where T : Exception
        {
            try
            {
                action();
            }
            catch (T e)
            {
                return e;
            }
            throw new AssertionException($"{what} threw no {typeof(T).Name}");
        }

        /// <summary>Calls poll until it returns true, for tests on real sockets.</summary>
        public static void Eventually(Func<bool> poll, string what, int seconds = 30)
        {
            for (var clock = Stopwatch.StartNew(); !poll(); Thread.Sleep(2))
            {
                if (clock.Elapsed.TotalSeconds > seconds)
                {
                    throw new AssertionException($"gave up waiting for {what}");
                }
            }
        }

        /// <summary>How many bytes the action allocates on this thread.</summary>
        public static long Allocated(Action action)
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            action();
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
    }
}

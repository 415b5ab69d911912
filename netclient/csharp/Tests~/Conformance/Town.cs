using System;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Kagami.Tests.Suite;

namespace Kagami.Tests.Conformance
{
    /// <summary>Times the client on the workload town, in the way that the suite times Go's.</summary>
    internal static class Town
    {
        private const int Passes = 15;

        /// <summary>.NET optimises a method only after it has run for a while, and does so on another thread.</summary>
        private static readonly TimeSpan WarmUp = TimeSpan.FromSeconds(3);

        /// <summary>Prints the nanoseconds for a frame.</summary>
        public static void Measure(string file)
        {
            Json town = Json.Parse(File.ReadAllText(file));
            byte[][] payloads = town["warmUp"].Items.Concat(town["frames"].Items).Select(hex => FakeNetwork.Bytes(hex.AsString)).ToArray();
            for (var clock = Stopwatch.StartNew(); clock.Elapsed < WarmUp;)
            {
                MedianOfPass(town, payloads);
            }
            long least = Enumerable.Range(0, Passes).Min(_ => MedianOfPass(town, payloads));
            Console.WriteLine((long)(least * 1e9 / Stopwatch.Frequency));
        }

        private static long MedianOfPass(Json town, byte[][] payloads)
        {
            var network = new FakeNetwork();
            using var client = new NetworkClient(GameSchema.Create(), network.Drives(new ClientConfig()));
            client.Connect(network.Dialer());
            var times = new long[payloads.Length];
            for (int i = 0; i < payloads.Length; i++)
            {
                network.Now += Nanoseconds.Second / 30;
                network.Link.Deliver(payloads[i]);
                long start = Stopwatch.GetTimestamp();
                client.Tick();
                times[i] = Stopwatch.GetTimestamp() - start;
            }
            Assert.Equal(town["objects"].AsInt, client.Objects<Walker>().Count(), "the walkers");
            Assert.Equal(town["health"].AsInt, client.Objects<Walker>().Sum(walker => walker.Health), "their health");
            long[] measured = times[town["warmUp"].Items.Count..];
            Array.Sort(measured);
            return measured[measured.Length / 2];
        }
    }
}

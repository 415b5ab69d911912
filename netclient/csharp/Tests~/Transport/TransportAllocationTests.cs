using System;
using System.Diagnostics;
using System.Linq;
using System.Threading;

namespace Kagami.Tests.Transports
{
    /// <summary>These count on the connections' threads too, since a collection stops them all.</summary>
    internal static class TransportAllocationTests
    {
        private static readonly Func<bool, long>? TotalAllocatedBytes =
            (Func<bool, long>?)typeof(GC).GetMethod("GetTotalAllocatedBytes")?.CreateDelegate(typeof(Func<bool, long>));

        [Test]
        public static void ASteadyExchangeAllocatesNothing()
        {
            // Mono's SslStream allocates for every read and write.
            EchoServer[] servers = (
                from transport in "kcp tcp ws".Split(' ')
                from tls in Runner.OnMono ? new[] { false } : new[] { false, true }
                select new EchoServer(transport, tls, "-loss=0.05")).ToArray();
            IConnection[] connections = Array.ConvertAll(servers, server => server.Dial());
            try
            {
                Array.ForEach(connections, connection => connection.Echoes(20_000));
                Exchange(connections, 200);
                // Each try covers a ping. One may meet a buffer's growth, or the runtime's own work.
                Assert.Eventually(() => Exchange(connections, 1100) == 0, "a second with no allocation");
            }
            finally
            {
                Array.ForEach(connections, connection => connection.Dispose());
                Array.ForEach(servers, server => server.Dispose());
            }
        }

        [Test(Explicit = true)]
        public static void MeasureWhatTlsAllocates()
        {
            foreach (string transport in "kcp tcp ws".Split(' '))
            {
                using var server = new EchoServer(transport, true);
                using IConnection connection = server.Dial();
                connection.Echoes(1);
                long[] samples = Enumerable.Range(0, 9).Select(_ => Exchange(new[] { connection }, 0)).OrderBy(bytes => bytes).ToArray();
                Console.WriteLine($"{transport} with TLS: {samples[4]} bytes for a payload each way");
            }
        }

        /// <summary>Returns the bytes allocated while payloads go to and fro, once or for so long.</summary>
        private static long Exchange(IConnection[] connections, int millis)
        {
            byte[] payload = new byte[600];
            var clock = Stopwatch.StartNew();
            long before = AllocatedByAllThreads(), ownBefore = GC.GetAllocatedBytesForCurrentThread();
            do
            {
                foreach (IConnection connection in connections)
                {
                    connection.Send(Channel.Unreliable, payload.AsSpan(0, 20));
                    connection.Send(Channel.Reliable, payload);
                    connection.Flush();
                }
                foreach (IConnection connection in connections)
                {
                    while (!connection.TryReceive(out Packet packet) || packet.Channel != Channel.Reliable)
                    {
                        Assert.True(connection.CloseError == null && connection.Quality.Silence.TotalSeconds < 20, "the link is up");
                        Thread.Sleep(1);
                    }
                }
            }
            while (clock.ElapsedMilliseconds < millis);
            return Math.Max(AllocatedByAllThreads() - before, GC.GetAllocatedBytesForCurrentThread() - ownBefore);
        }

        /// <summary>Mono has no exact count: its heap grows in steps of a few kilobytes.</summary>
        private static long AllocatedByAllThreads() => TotalAllocatedBytes?.Invoke(true) ?? GC.GetTotalMemory(false);
    }
}

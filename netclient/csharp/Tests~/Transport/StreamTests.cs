using System;
using System.IO;
using System.Linq;
using System.Text;
using System.Threading;
using Kagami.Transport;

namespace Kagami.Tests.Transports
{
    /// <summary>TCP and WebSocket against servers that say exactly what a test wants.</summary>
    internal static class StreamTests
    {
        private const string Greeting = "4b 47 4d 49 01 ";
        private const string GreetingMessage = "82 05 " + Greeting;

        [Test]
        public static void FaultsInTheStreamEndInAReason()
        {
            foreach (var (bytes, reason, text) in new[]
            {
                ("48 54 54 50 2f", CloseReason.Protocol, "\"HTTP/\""),
                ("4b 47 4d 49 02", CloseReason.Version, "version 2"),
                (Greeting + "80 80 80 80 00", CloseReason.Protocol, "header"),
                (Greeting + "84 80 80 02", CloseReason.TooLarge, "1048577 bytes"),
                (Greeting + "06 00", CloseReason.Protocol, "receipt"),
                (Greeting + "22 00 00 00 00 01 00 00 00", CloseReason.Protocol, "receipt"),
                (Greeting + "22 ff ff ff ff ff ff ff ff", CloseReason.Protocol, "receipt"),
                (Greeting + "07 03", CloseReason.Protocol, "close reason of 1 bytes"),
                (Greeting + "1b 63 00 00 00 00 ff", (CloseReason)99, "\ufffd"),
            })
            {
                using var server = new ScriptedServer(stream => stream.Write(Talk.Hex(bytes)));
                new TcpDialer(server.Address).Dial().EndsWith(reason, text);
            }
        }

        [Test]
        public static void FaultsInAWebSocketEndInAReason()
        {
            foreach (var (bytes, reason, text) in new[]
            {
                ("81 01 61", CloseReason.Protocol, "text message"),
                ("82 81 00 00 00 00 61", CloseReason.Protocol, "malformed"),
                ("c2 00", CloseReason.Protocol, "malformed"),
                ("82 7f ff 00 00 00 00 00 00 00", CloseReason.Protocol, "malformed"),
                ("89 7e 00 7e", CloseReason.Protocol, "malformed"),
                ("80 00", CloseReason.Protocol, "out of place"),
                ("02 00 82 00", CloseReason.Protocol, "out of place"),
                ("83 00", CloseReason.Protocol, "unknown"),
                ("88 02 03 e8", CloseReason.Network, "closed"),
            })
            {
                using var server = new ScriptedServer(stream => Upgrade(stream, GreetingMessage + bytes));
                new WebSocketDialer(server.Address).Dial().EndsWith(reason, text);
            }
        }

        [Test]
        public static void ARefusedUpgradeSaysWhy()
        {
            foreach (var (answer, reason, text) in new[]
            {
                ("HTTP/1.1 429 Too Many Requests", CloseReason.Full, "429"),
                ("HTTP/1.1 302 Found\r\nLocation: /elsewhere", CloseReason.Network, "302 Found"),
                ("HTTP/1.1 101 Switching Protocols\r\nSec-WebSocket-Accept: wrong", CloseReason.Protocol, "does not match"),
                ("SSH-2.0", CloseReason.Network, "not HTTP"),
                (new string('x', 70_000), CloseReason.TooLarge, "headers"),
            })
            {
                using var server = new ScriptedServer(stream => stream.Write(Encoding.ASCII.GetBytes(answer + "\r\n\r\n")));
                new WebSocketDialer(server.Address).Dial().EndsWith(reason, text);
            }
        }

        [Test]
        public static void AWebSocketTakesFragmentsAndAnswersPings()
        {
            string head = "";
            using var server = new ScriptedServer(stream =>
            {
                head = Upgrade(stream, "02 02 4b 47  89 01 2a  8a 00  80 04 4d 49 01 08  82 7f 00 00 00 00 00 00 00 02 68 69");
                var frames = new BinaryReader(stream);
                Assert.SequenceEqual(Talk.Hex("82 85"), frames.ReadBytes(11).Take(2), "the greeting's header");
                byte[] pong = frames.ReadBytes(7);
                Assert.SequenceEqual(Talk.Hex("8a 81 2a"), new[] { pong[0], pong[1], (byte)(pong[2] ^ pong[6]) });
            });
            using IConnection connection = new WebSocketDialer($"ws://me:p%40ss@{server.Address}/a b\r\nX: 1?q=é#part").Dial();
            Assert.Equal("hi", connection.NextText());
            server.Played.Wait();
            Assert.Contains("GET /a%20b%0D%0AX:%201?q=%C3%A9 HTTP/1.1\r\n", head);
            Assert.Equal(server.Address, WebSocketUpgrade.Header(head, "host"));
            Assert.Equal("Basic bWU6cEBzcw==", WebSocketUpgrade.Header(head, "authorization"));
        }

        [Test]
        public static void NoiseEndsInAReason()
        {
            for (int seed = 0; seed < 40; seed++)
            {
                byte[] noise = Talk.Noise(2000, seed);
                bool webSocket = seed % 2 == 0;
                using var server = new ScriptedServer(stream =>
                {
                    if (webSocket)
                    {
                        Upgrade(stream, GreetingMessage);
                    }
                    stream.Write(webSocket ? noise : Talk.Hex(Greeting).Concat(noise).ToArray());
                    stream.ReadByte();
                    stream.Dispose();
                });
                Dialer.For((webSocket ? "ws://" : "tcp://") + server.Address).Dial().Ending();
            }
        }

        [Test]
        public static void ASilentServerTimesOut()
        {
            using var server = new ScriptedServer(stream =>
            {
                stream.Write(Talk.Hex(Greeting));
                stream.CopyTo(Stream.Null);
            });
            new TcpDialer(server.Address, new TransportOptions { IdleTimeout = TimeSpan.FromMilliseconds(300) }).Dial().EndsWith(CloseReason.Timeout, "0.3 s");
            Assert.Eventually(() => server.Played.IsCompleted, "the client to hang up");
        }

        [Test]
        public static void AServerThatReadsNothingShowsAsBacklogAndIsDropped()
        {
            using var queued = new ManualResetEventSlim();
            using var server = new ScriptedServer(stream =>
            {
                queued.Wait();
                for (stream.Write(Talk.Hex(Greeting)); ; Thread.Sleep(20))
                {
                    stream.Write(Talk.Hex("22 00 00 00 00 00 00 00 00"));
                }
            });
            var options = new TransportOptions { StallTimeout = TimeSpan.FromMilliseconds(600), CloseTimeout = TimeSpan.FromMilliseconds(100) };
            using IConnection connection = new TcpDialer(server.Address, options).Dial();
            for (int i = 0; i < 16; i++) // more than the system's buffers take, so that the writer blocks
            {
                connection.Send(Channel.Reliable, new byte[Packet.MaxPayload]);
            }
            connection.Flush();
            queued.Set();
            connection.EndsWith(CloseReason.TooSlow);
            Assert.True(connection.Quality.BacklogBytes > 16 * Packet.MaxPayload, "what the system's buffers took counts as backlog");
            Assert.Eventually(() => server.Played.IsFaulted, "the client to hang up");
        }

        [Test]
        public static void ReceiptsAnswerPingsAndMeasureTheRoundTrip()
        {
            var receipts = new Receipts(pings: true, 0);
            byte[] Written(double now)
            {
                var batch = new ByteQueue();
                receipts.Complete(batch, false, now);
                return batch.Span.ToArray();
            }
            void Receive(byte count, double now)
            {
                receipts.NoteRead(9, now);
                receipts.Take(new byte[] { count, 0, 0, 0, 0, 0, 0, 0 }, now);
            }
            Assert.Equal(18, Written(0).Length, "a receipt and a ping");
            Receive(18, 40);
            Assert.Equal(0, Written(50).Length);
            Receive(0, 60);
            Assert.SequenceEqual(Talk.Hex("22 12 00 00 00 00 00 00 00"), Written(60));
            Assert.Equal(310, receipts.Due);
            LinkQuality quality = receipts.Quality(5, 1060);
            Assert.Equal((40, 14, 640, 1000), (quality.Rtt.TotalMilliseconds, quality.BacklogBytes, quality.Backlog.TotalMilliseconds, quality.Silence.TotalMilliseconds));
        }

        private static string Upgrade(Stream stream, string hex)
        {
            string head = WebSocketUpgrade.ReadHead(stream);
            string accept = WebSocketUpgrade.AcceptFor(WebSocketUpgrade.Header(head, "Sec-WebSocket-Key"));
            stream.Write(Encoding.ASCII.GetBytes($"HTTP/1.1 101 OK\r\nsec-websocket-accept: {accept}\r\n\r\n").Concat(Talk.Hex(hex)).ToArray());
            return head;
        }
    }
}

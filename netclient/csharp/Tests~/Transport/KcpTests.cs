using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using Kagami.Transport;
using static Kagami.Tests.Transports.SimulatedLink;

namespace Kagami.Tests.Transports
{
    internal static class KcpTests
    {
        [Test]
        public static void TheHandshakeMatchesTheManualsVectors()
        {
            var sent = new List<byte[]>();
            var handshake = new KcpHandshake(Nonce, false, datagram => sent.Add(datagram.ToArray()));
            handshake.Service(0);
            handshake.Take(Vector("welcome"));
            Assert.Equal(null, handshake.Token, "the token before any cookie");
            foreach (int now in new[] { 10, 20, 309, 310 })
            {
                handshake.Take(Vector("cookie"));
                handshake.Service(now);
            }
            handshake.Take(Vector("welcome"));
            Assert.SequenceEqual(Vector("first hello").Concat(Vector("second hello")).Concat(Vector("second hello")), sent.SelectMany(bytes => bytes));
            Assert.Equal(Token, handshake.Token);
        }

        [Test]
        public static void TheLinkMatchesTheManualsVectors()
        {
            var sent = new List<byte[]>();
            var end = new End();
            end.Link.Open(Nonce, Token, datagram => sent.Add(datagram.ToArray()), 0);
            byte[] ping = Vector("ping");
            ping[19] = ping[20] = 0; // its clock is at 0 here
            Assert.SequenceEqual(ping, sent.Single());

            end.Link.Take(Vector("ping"), 10);
            end.Link.Flush(30);
            byte[] acknowledgement = Vector("acknowledgement");
            acknowledgement[17] = 1; // it is the second datagram here
            Assert.SequenceEqual(acknowledgement, sent[1]);

            end.Link.Enqueue(FrameKind.Unreliable, Talk.Hex("79 6f"));
            end.Link.Flush(40);
            end.Link.Take(Vector("challenge"), 50);
            end.Link.Take(Vector("challenge"), 149);
            end.Link.Service(290);
            Assert.SequenceEqual(Vector("unreliable data").Concat(Vector("response")).Concat(Vector("empty data")), sent.Skip(2).SelectMany(bytes => bytes));

            foreach (string name in new[] { "reliable data", "reliable data", "unreliable data", "unreliable data", "reset" })
            {
                end.Link.Take(Vector(name), 300);
            }
            Assert.SequenceEqual(Talk.Hex("68 69 79 6f"), end.Received().SelectMany(bytes => bytes));
            Assert.Equal(CloseReason.Timeout, end.Inbox.Reason?.Reason);
        }

        [Test]
        public static void RepeatsHideLossWithoutARoundTrip()
        {
            var (delays, link) = PlayInputs(loss: 0.1);
            // A resend would arrive over 180 ms after the input: a tick to show the gap, and three trips.
            Assert.True(delays[delays.Count * 99 / 100] <= 50 + 2 * 33, $"the 99th percentile, {delays[delays.Count * 99 / 100]} ms, is within two ticks of the latency");
            Assert.Near(0.11, link.Client.Link.Quality(link.Now).Loss, 0.05, "the loss");
            Assert.Near(100, link.Client.Link.Quality(link.Now).Rtt.TotalMilliseconds, 2, "the round trip");
        }

        [Test]
        public static void ACleanLinkTakesOneDatagramATickAndNoRepeats()
        {
            var (delays, link) = PlayInputs(loss: 0);
            Assert.Equal(50, delays.Last());
            Assert.Near(delays.Count, link.Client.Datagrams, 5, "the datagrams");
            Assert.Near(11 + 24 + 24 + 5, (double)link.Client.Bytes / link.Client.Datagrams, 2, "the bytes of an envelope, an acknowledgement and an input");
            Assert.Equal(TimeSpan.Zero, link.Client.Link.Quality(link.Now).Backlog);
        }

        [Test]
        public static void ALargePayloadCrossesHeavyLoss()
        {
            var random = new Random(1);
            var link = new SimulatedLink(20) { Network = datagram => random.NextDouble() < 0.4 ? null : datagram };
            link.Send(link.Client, Talk.Noise(Packet.MaxPayload, 1));
            Assert.True(link.Client.Datagrams <= 34, "a window holds the rest back");
            link.Run(15_000);
            Assert.SequenceEqual(Talk.Noise(Packet.MaxPayload, 1), link.Server.Received().Single());
            Assert.Equal(0, link.Client.Link.Queued);
        }

        [Test]
        public static void AnOutageShowsAndIsMendedAtOnce()
        {
            var link = new SimulatedLink(20);
            link.Run(1000);
            link.Network = datagram => null;
            link.Send(link.Client, new byte[5000]);
            link.Run(5000);
            LinkQuality during = link.Client.Link.Quality(link.Now);
            Assert.True(during.Silence.TotalSeconds > 4.9 && during.Backlog.TotalSeconds > 4.5 && during.BacklogBytes > 5000, "the outage shows");
            link.Network = datagram => datagram;
            link.Run(100 + 3 * 20 + 60); // the next ping, its held answer, and the resend
            Assert.Equal(1, link.Server.Received().Count);
            link.Run(2000);
            Assert.Near(40, link.Client.Link.Quality(link.Now).Rtt.TotalMilliseconds, 2, "the round trip");
            Assert.Equal(0, link.Client.Link.Quality(link.Now).Loss);
        }

        [Test]
        public static void SilenceAndAStallEndTheLink()
        {
            var silent = new SimulatedLink(1) { Network = datagram => null };
            silent.Run(19_900);
            Assert.False(silent.Client.Link.Ended);
            silent.Run(200);
            Assert.Equal(CloseReason.Timeout, silent.Client.Inbox.Reason?.Reason);

            var narrow = new SimulatedLink(1) { Network = datagram => datagram.Length > 500 ? null : datagram };
            narrow.Send(narrow.Client, new byte[1000]);
            narrow.Run(30_100);
            Assert.Equal(CloseReason.TooSlow, narrow.Client.Inbox.Reason?.Reason);
            Assert.Equal(CloseReason.TooSlow, narrow.Server.Inbox.Reason?.Reason);
        }

        [Test]
        public static void TheGoodbyeFollowsTheQueueThroughLoss()
        {
            var random = new Random(2);
            var link = new SimulatedLink(20) { Network = datagram => random.NextDouble() < 0.3 ? null : datagram };
            link.Send(link.Client, new byte[50_000]);
            link.Client.Link.Close(new CloseError(CloseReason.Closed, "x" + new string('€', 400), 3), link.Now);
            link.Run(5001);
            Assert.Equal(50_000, link.Server.Received().Single().Length);
            Assert.Equal("x" + new string('€', 170), link.Server.Inbox.Reason?.Text);
            Assert.True(link.Client.Link.Ended && link.Server.Link.Ended);
        }

        [Test]
        public static void UnreliableSerialsDropDuplicatesAndTheVeryLate()
        {
            var channel = new UnreliableChannel();
            uint[] serials = { 1, 1, 3, 2, 2, 67, 3, 4, 4, 1000, 67, 999, 0x8000_0000, 0xffff_ffff, 1, 0xffff_ffff };
            IEnumerable<uint> fresh = serials.Where(serial => !channel.Unpack(BitConverter.GetBytes(serial).Append((byte)1).ToArray()).IsEmpty).ToArray();
            Assert.SequenceEqual(new uint[] { 1, 3, 2, 67, 4, 1000, 999, 0x8000_0000, 0xffff_ffff, 1 }, fresh);
        }

        [Test]
        public static void DamageEndsInAReasonOrIsSurvived()
        {
            var reasons = new HashSet<CloseReason?>();
            for (int seed = 0; seed < 300; seed++)
            {
                var random = new Random(seed);
                var link = new SimulatedLink(5) { Network = datagram => random.Next(8) == 0 ? Damage(datagram, random, headersOnly: seed % 2 == 0) : datagram };
                for (int tick = 0; tick < 40 && link.Client.Inbox.Reason == null && link.Server.Inbox.Reason == null; tick++)
                {
                    link.Send(tick % 2 == 0 ? link.Client : link.Server, Talk.Noise(random.Next(3000), tick), (FrameKind)random.Next(2));
                    link.Run(random.Next(40));
                }
                link.Network = datagram => datagram;
                for (int second = 0; second < 60 && link.Client.Link.Queued + link.Server.Link.Queued > 0; second++)
                {
                    link.Run(1000);
                }
                Assert.Equal(0, link.Client.Link.Queued + link.Server.Link.Queued, $"what still waits with seed {seed}");
                reasons.Add(link.Client.Inbox.Reason?.Reason);
            }
            Assert.True(reasons.Contains(null) && reasons.Contains(CloseReason.Protocol), "some links survived, and some found the damage");
        }

        /// <summary>With headersOnly the datagram stays well-formed, and lies in a report, a stamp or a number.</summary>
        private static byte[] Damage(byte[] datagram, Random random, bool headersOnly)
        {
            if (headersOnly)
            {
                if (datagram[0] == (byte)DatagramKind.Data && datagram[9] + datagram[10] > 0)
                {
                    datagram[11 + 6 + random.Next(14)] ^= (byte)(1 << random.Next(8));
                }
                return datagram;
            }
            if (random.Next(3) == 0)
            {
                Array.Resize(ref datagram, random.Next(1, datagram.Length + 50));
            }
            datagram[random.Next(Math.Min(datagram.Length, 70))] = (byte)random.Next(256);
            return datagram;
        }

        /// <summary>A minute of 30 ticks a second each way, at 50 ms. It returns the sorted delays of the client's inputs.</summary>
        private static (List<int> Delays, SimulatedLink Link) PlayInputs(double loss)
        {
            var random = new Random(3);
            var link = new SimulatedLink(50) { Network = datagram => random.NextDouble() < loss ? null : datagram };
            var delays = new List<int>();
            link.Run(60_000, () =>
            {
                if (link.Now % 33 is 0 or 16)
                {
                    link.Send(link.Now % 33 == 0 ? link.Client : link.Server, BitConverter.GetBytes(link.Now));
                }
                delays.AddRange(link.Server.Received().Select(payload => link.Now - BitConverter.ToInt32(payload, 0)));
            });
            delays.Sort();
            return (delays, link);
        }

        private static byte[] Vector(string name) =>
            Talk.Hex(Regex.Match(Repository.Read("docs/wire-transports.md"), $@"\| {name} \| `([0-9a-f ]+)` \|").Groups[1].Value);
    }
}

using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami.Tests
{
    /// <summary>Compares the client's own data structures with plain ones, at sizes that no recording reaches.</summary>
    internal static class StructureTests
    {
        [Test]
        public static void ASequenceIsAList()
        {
            var random = new Random(1);
            var (sequence, list) = (new Sequence<int>(), new List<int>());
            foreach (int size in new[] { 300, 0, 20_000, 100, 12_000, 0 })
            {
                while (list.Count != size)
                {
                    bool grows = list.Count == 0 || (random.Next(5) > 0) == (list.Count < size);
                    int index = random.Next(3) == 0 ? 0 : random.Next(grows ? list.Count + 1 : list.Count), item = random.Next();
                    if (grows)
                    {
                        sequence.Insert(index, item);
                        list.Insert(index, item);
                    }
                    else
                    {
                        Assert.Equal(list[index], sequence[index]);
                        sequence.RemoveAt(index);
                        list.RemoveAt(index);
                    }
                }
                Assert.SequenceEqual(list, Enumerable.Range(0, sequence.Count).Select(i => sequence[i]));
            }
        }

        [Test]
        public static void ALogKeepsWhatIsNotAcknowledged()
        {
            var random = new Random(2);
            var (log, all) = (new PayloadLog(), new List<byte[]>());
            for (int step = 0; step < 2000; step++)
            {
                if (random.Next(4) > 0)
                {
                    all.Add(Enumerable.Repeat((byte)step, random.Next(1, 40)).ToArray());
                    log.Append(all[^1]);
                }
                else
                {
                    log.Acknowledge((ulong)Math.Max(0, all.Count - random.Next(12)));
                }
                List<byte[]> kept = all.Skip((int)log.Acknowledged).ToList();
                Assert.Equal(kept.Sum(payload => 32 + payload.Length), log.Size);
                for (int i = 0; i < kept.Count; i++)
                {
                    Assert.SequenceEqual(kept[i], log[log.Acknowledged + 1 + (ulong)i]);
                }
            }
        }

        [Test]
        public static void AListThatAddsAtItsFrontTakesAFrameInParts()
        {
            const int Count = 300_000;
            using Scripted s = new Scripted().Joined();
            var record = new WireWriter().Byte(0).Byte(0x10);
            for (int i = 0; i < Count; i++)
            {
                record.Byte(1).Byte(0).Text((i % 10).ToString());
            }

            record.PrefixLength(2);
            ArraySegment<byte> frame = new WireWriter().Raw(FakeNetwork.Bytes("02 00 05")).Bytes(record.Written).Written;
            for (int at = 0, part = 256 << 10; at < frame.Count; at += part)
            {
                s.Network.Link.Deliver(
                    frame.Slice(at, Math.Min(part, frame.Count - at)).Prepend(at + part < frame.Count ? (byte)4 : (byte)5).ToArray());
            }
            s.Receive();
            Assert.SequenceEqual(Enumerable.Range(0, Count).Reverse().Select(i => (i % 10).ToString()), s.Player.Bag);
        }
    }
}

#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Keeps payloads, numbered from 1, until a server has had them.</summary>
    internal sealed class PayloadLog
    {
        /// <summary>About what a transport's queue spends on a payload besides its bytes.</summary>
        private const int EntryBytes = 32;

        private readonly WireWriter data = new();

        /// <summary>Where each payload ends in the data. The first ones may be acknowledged, and wait to be cut off.</summary>
        private readonly RefList<int> ends = new();

        public ulong Acknowledged { get; private set; }

        public ulong Last { get; private set; }

        public int Size => SizeThrough(Last);

        public ArraySegment<byte> this[ulong number] => data.Written[EndOf(number - 1)..EndOf(number)];

        public void Append(ReadOnlySpan<byte> payload)
        {
            ends.Add(data.Raw(payload).Length);
            Last++;
        }

        /// <summary>Returns the room that the unacknowledged payloads up to a number take.</summary>
        public int SizeThrough(ulong number) =>
            number <= Acknowledged ? 0 : EndOf(number) - EndOf(Acknowledged) + (EntryBytes * (int)(number - Acknowledged));

        public void Acknowledge(ulong number)
        {
            Acknowledged = Math.Max(Acknowledged, number);
            int cut = EndOf(Acknowledged);
            if (cut == data.Length)
            {
                data.Clear();
                ends.Clear();
            }
            else if (cut >= data.Length - cut)
            {
                data.Remove(0, cut);
                ends.RemoveFirst(ends.Count - (int)(Last - Acknowledged));
                foreach (ref int end in ends)
                {
                    end -= cut;
                }
            }
        }

        private int EndOf(ulong number)
        {
            int index = ends.Count - 1 - (int)(Last - number);
            return index < 0 ? 0 : ends[index];
        }
    }
}

#nullable enable
using System;
using System.Buffers.Binary;

namespace Kagami.Wire
{
    /// <summary>Reads each byte from its lowest bit up, and a number's lowest bit first.</summary>
    internal struct BitReader
    {
        /// <summary>The most that one unaligned 64-bit load can give.</summary>
        private const int WordBits = 56;

        /// <summary>Bounds the number in an Exp-Golomb code, so that it fits an int.</summary>
        private const int MaxCodeBits = 28;

        private static readonly byte[] TrailingZeros = CountTrailingZeros();

        private readonly byte[] data;
        private readonly int start;
        private readonly int end;
        private int next;
        private ulong word;
        private int available;

        public BitReader(ArraySegment<byte> bytes)
        {
            data = bytes.Array!;
            start = next = bytes.Offset;
            end = start + bytes.Count;
            word = 0;
            available = 0;
        }

        /// <summary>The whole bytes that have been started.</summary>
        public readonly ulong BytesRead => (ulong)(next - start - (available >> 3));

        /// <summary>Reads a number of up to 32 bits.</summary>
        public uint Bits(int count)
        {
            if (available < count)
            {
                Refill(count);
            }

            uint value = (uint)(word & ((1UL << count) - 1));
            word >>= count;
            available -= count;
            return value;
        }

        /// <summary>Reads zeros up to a one, and returns how many there were.</summary>
        public uint Unary(uint limit)
        {
            for (uint zeros = 0; ;)
            {
                if (available < 8)
                {
                    Refill(1);
                }

                int run = TrailingZeros[(byte)word];
                bool found = run < 8;
                run = Math.Min(run, available);
                if ((zeros += (uint)run) > limit)
                {
                    throw Faults.Truncated();
                }

                if (found)
                {
                    word >>= run + 1;
                    available -= run + 1;
                    return zeros;
                }
                word >>= run;
                available -= run;
            }
        }

        public uint ExpGolomb(int order)
        {
            int top = (int)Unary((uint)(MaxCodeBits - order)) + order;
            return (1u << top) + Bits(top) - (1u << order);
        }

        public int Signed(int order)
        {
            uint zigzag = ExpGolomb(order);
            return (int)(zigzag >> 1) ^ -(int)(zigzag & 1);
        }

        private static byte[] CountTrailingZeros()
        {
            var counts = new byte[256];
            for (int value = 0; value < counts.Length; value++)
            {
                while (counts[value] < 8 && ((value >> counts[value]) & 1) == 0)
                {
                    counts[value]++;
                }
            }
            return counts;
        }

        /// <summary>Loads whole bytes. The bits of the word above those available stay zero.</summary>
        private void Refill(int needed)
        {
            int count = Math.Min((WordBits - available) >> 3, end - next);
            if (end - next >= 8)
            {
                ulong loaded = BinaryPrimitives.ReadUInt64LittleEndian(new ReadOnlySpan<byte>(data, next, 8));
                word |= (loaded & ((1UL << (8 * count)) - 1)) << available;
            }
            else
            {
                for (int i = 0; i < count; i++)
                {
                    word |= (ulong)data[next + i] << (available + (8 * i));
                }
            }
            next += count;
            available += 8 * count;
            if (available < needed)
            {
                throw Faults.Truncated();
            }
        }
    }
}

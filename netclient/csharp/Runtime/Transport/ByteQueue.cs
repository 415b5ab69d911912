#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>A first-in, first-out run of bytes in one array, which is reused.</summary>
    internal sealed class ByteQueue
    {
        private const int FirstSize = 4 << 10;
        private const int LargestKept = 4 << 20;

        private byte[] buffer = new byte[FirstSize];
        private int start;

        public int Count { get; private set; }

        /// <summary>The queued bytes. They stay in place until something is added, even if they are skipped.</summary>
        public ArraySegment<byte> Segment => new ArraySegment<byte>(buffer, start, Count);

        public Span<byte> Span => new Span<byte>(buffer, start, Count);

        public void Add(ReadOnlySpan<byte> bytes) => bytes.CopyTo(Extend(bytes.Length));

        /// <summary>Adds bytes for the caller to fill.</summary>
        public Span<byte> Extend(int size)
        {
            if (size > buffer.Length - start - Count)
            {
                // Moving only into a half-empty array keeps the cost for each byte constant.
                long wanted = 2L * Count + size;
                byte[] target = wanted <= buffer.Length ? buffer : new byte[checked((int)Math.Max(wanted, 2L * buffer.Length))];
                Span.CopyTo(target);
                (buffer, start) = (target, 0);
            }
            Count += size;
            return new Span<byte>(buffer, start + Count - size, size);
        }

        public void Skip(int size)
        {
            Count -= size;
            start = Count == 0 ? 0 : start + size;
            if (Count == 0 && buffer.Length > LargestKept)
            {
                buffer = new byte[FirstSize];
            }
        }

        public void Clear() => Skip(Count);
    }
}

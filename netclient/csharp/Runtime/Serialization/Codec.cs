#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami.Serialization
{
    /// <summary>Reads and writes values of one type. Generated code builds these from <see cref="Codecs"/>.</summary>
    public abstract class Codec<T>
    {
        private protected Codec()
        {
        }

        /// <summary>How a synced field holds the value. Any kind but MessagePack overrides the members for fields.</summary>
        internal virtual Kind Kind => Kind.Packed;

        /// <summary>About how much memory <see cref="Zero"/> takes.</summary>
        internal virtual long ZeroBytes => 8;

        /// <summary>Compares keys as the server does: by their contents.</summary>
        internal virtual IEqualityComparer<T> KeyComparer => Kind == Kind.Packed ? new ByEncoding(this) : EqualityComparer<T>.Default;

        /// <summary>Returns a new value that is like Go's zero value, with empty collections in place of nil ones.</summary>
        public virtual T Zero() => default!;

        /// <summary>Reads any value but nil.</summary>
        internal abstract T ReadValue(ref MessagePackReader reader);

        /// <summary>Writes any value but null.</summary>
        internal abstract void WriteValue(MessagePackWriter writer, T value);

        /// <summary>Reads a synced field's value. An integer counts from the baseline.</summary>
        internal virtual T ReadField(ref WireReader reader, T baseline) => Decode(reader.Bytes());

        internal virtual void WriteField(WireWriter writer, T value)
        {
            int start = writer.Length;
            Write(new MessagePackWriter(writer), value);
            writer.PrefixLength(start);
        }

        /// <summary>Returns whether two values travel alike: floats go by their bits.</summary>
        internal virtual bool Same(T a, T b)
        {
            WireWriter both = Scratch.Buffer.Clear();
            WriteField(both, a);
            int middle = both.Length;
            WriteField(both, b);
            return both.Written.AsSpan(0, middle).SequenceEqual(both.Written.AsSpan(middle));
        }

        internal virtual T FromComponents(Components components) =>
            throw new InvalidOperationException($"A {Kind} cannot be interpolated.");

        internal T Read(ref MessagePackReader reader) => reader.TryNil() ? Zero() : ReadValue(ref reader);

        internal void Write(MessagePackWriter writer, T value)
        {
            if (value is null)
            {
                writer.Nil();
            }
            else
            {
                WriteValue(writer, value);
            }
        }

        /// <summary>Reads exactly one MessagePack value.</summary>
        internal T Decode(ArraySegment<byte> bytes)
        {
            var reader = new MessagePackReader(bytes);
            return Read(ref reader);
        }

        /// <summary>Reads a synced field's value that is whole, and no change.</summary>
        internal T DecodeField(ArraySegment<byte> bytes)
        {
            var reader = new WireReader(bytes);
            return ReadField(ref reader, default!);
        }

        private sealed class ByEncoding : IEqualityComparer<T>
        {
            private readonly Codec<T> codec;

            public ByEncoding(Codec<T> codec) => this.codec = codec;

            public bool Equals(T x, T y) => codec.Same(x, y);

            public int GetHashCode(T value)
            {
                WireWriter encoding = Scratch.Buffer.Clear();
                codec.WriteField(encoding, value);
                var hash = default(HashCode);
                foreach (byte b in encoding.Written.AsSpan())
                {
                    hash.Add(b);
                }

                return hash.ToHashCode();
            }
        }
    }

    /// <summary>Memory for an encoding that is only compared. Codecs are shared by clients on any thread.</summary>
    internal static class Scratch
    {
        [ThreadStatic]
        private static WireWriter? buffer;

        public static WireWriter Buffer => buffer ??= new WireWriter();
    }
}

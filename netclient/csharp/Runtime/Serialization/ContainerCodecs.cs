#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami.Serialization
{
    internal sealed class ConvertedCodec<T, TInner> : Codec<T>
    {
        private readonly Codec<TInner> inner;
        private readonly Func<TInner, T> wrap;
        private readonly Func<T, TInner> unwrap;
        private readonly bool optional;

        public ConvertedCodec(Codec<TInner> inner, Func<TInner, T> wrap, Func<T, TInner> unwrap, bool optional) =>
            (this.inner, this.wrap, this.unwrap, this.optional) = (inner, wrap, unwrap, optional);

        internal override long ZeroBytes => optional ? 8 : inner.ZeroBytes;

        public override T Zero() => optional ? default! : wrap(inner.Zero());

        internal override T ReadValue(ref MessagePackReader reader)
        {
            if (optional)
            {
                reader.Spend(1, inner.ZeroBytes);
            }

            return wrap(inner.ReadValue(ref reader));
        }

        internal override void WriteValue(MessagePackWriter writer, T value) => inner.Write(writer, unwrap(value));
    }

    internal sealed class ListCodec<T> : Codec<List<T>>
    {
        private readonly Codec<T> item;

        public ListCodec(Codec<T> item) => this.item = item;

        internal override long ZeroBytes => 40;

        public override List<T> Zero() => new();

        internal override List<T> ReadValue(ref MessagePackReader reader)
        {
            int count = reader.Next().Count(TokenKind.Array);
            reader.Spend(count, item.ZeroBytes);
            var items = new List<T>(count);
            while (items.Count < count)
            {
                items.Add(item.Read(ref reader));
            }

            return items;
        }

        internal override void WriteValue(MessagePackWriter writer, List<T> value)
        {
            writer = writer.Array(value.Count);
            foreach (T each in value)
            {
                item.Write(writer, each);
            }
        }
    }

    internal sealed class FixedArrayCodec<T> : Codec<T[]>
    {
        private readonly Codec<T> item;
        private readonly int length;

        public FixedArrayCodec(Codec<T> item, int length) => (this.item, this.length) = (item, length);

        internal override long ZeroBytes => 8 + (length * item.ZeroBytes);

        public override T[] Zero()
        {
            var items = new T[length];
            for (int i = 0; i < length; i++)
            {
                items[i] = item.Zero();
            }

            return items;
        }

        internal override T[] ReadValue(ref MessagePackReader reader)
        {
            int count = reader.Next().Count(TokenKind.Array);
            if (count > length)
            {
                throw Faults.Malformed($"{count} items do not fit an array of {length}");
            }

            var items = new T[length];
            for (int i = 0; i < length; i++)
            {
                items[i] = i < count ? item.Read(ref reader) : item.Zero();
            }

            return items;
        }

        internal override void WriteValue(MessagePackWriter writer, T[] value)
        {
            if (value.Length > length)
            {
                throw new ArgumentException($"{value.Length} items do not fit the server's array of {length}.");
            }

            writer = writer.Array(value.Length);
            foreach (T each in value)
            {
                item.Write(writer, each);
            }
        }
    }

    internal sealed class DictionaryCodec<TKey, TValue> : Codec<Dictionary<TKey, TValue>> where TKey : notnull
    {
        private const int EntryBytes = 16;

        private readonly Codec<TKey> key;
        private readonly Codec<TValue> value;

        public DictionaryCodec(Codec<TKey> key, Codec<TValue> value) => (this.key, this.value) = (key, value);

        internal override long ZeroBytes => 56;

        public override Dictionary<TKey, TValue> Zero() => new(key.KeyComparer);

        internal override Dictionary<TKey, TValue> ReadValue(ref MessagePackReader reader)
        {
            int count = reader.Next().Count(TokenKind.Map);
            reader.Spend(count, EntryBytes + key.ZeroBytes + value.ZeroBytes);
            var entries = new Dictionary<TKey, TValue>(count, key.KeyComparer);
            HashSet<string>? mergeable = null; // the encodings of such keys, which tell them apart
            for (; count > 0; count--)
            {
                ArraySegment<byte> start = reader.Input.Rest;
                TKey read = key.Read(ref reader);
                ArraySegment<byte> encoded = start[..(start.Count - reader.Input.Rest.Count)];
                if (read is null or double.NaN or float.NaN or System.Collections.ICollection && !(read is Array && key is not AnyCodec))
                {
                    throw Faults.Malformed("a MessagePack map has a key that cannot be one");
                }
                bool added = entries.TryAdd(read, value.Read(ref reader));
                if (!(MayMerge(read) ? (mergeable ??= new()).Add(Convert.ToBase64String(encoded)) : added))
                {
                    throw Faults.Malformed("a MessagePack map repeats a key");
                }
            }
            return entries;
        }

        /// <summary>Sorts the entries by their bytes as the server does, so that equal values have equal encodings.</summary>
        internal override void WriteValue(MessagePackWriter writer, Dictionary<TKey, TValue> entries)
        {
            writer = writer.Map(entries.Count);
            if (entries.Count == 0)
            {
                return;
            }

            WireWriter output = writer.Output;
            int first = output.Length;
            var spans = new List<(int Start, int KeyLength, int Length)>(entries.Count);
            foreach (KeyValuePair<TKey, TValue> entry in entries)
            {
                int start = output.Length;
                key.Write(writer, entry.Key);
                int keyLength = output.Length - start;
                if (entry.Key is double.NaN or float.NaN)
                {
                    throw new ArgumentException("A dictionary has the key NaN.");
                }

                value.Write(writer, entry.Value);
                spans.Add((start - first, keyLength, output.Length - start));
            }

            byte[] unsorted = output.Written[first..].ToArray();
            int Compare((int Start, int KeyLength, int Length) a, (int Start, int KeyLength, int Length) b) =>
                unsorted.AsSpan(a.Start, a.KeyLength).SequenceCompareTo(unsorted.AsSpan(b.Start, b.KeyLength));
            spans.Sort(Compare);
            output.Truncate(first);
            for (int i = 0; i < spans.Count; i++)
            {
                if (i > 0 && Compare(spans[i - 1], spans[i]) == 0)
                {
                    throw new ArgumentException("A dictionary has two keys that are equal on the server.");
                }

                output.Raw(unsorted.AsSpan(spans[i].Start, spans[i].Length));
            }
        }

        /// <summary>
        /// Returns whether keys that differ in Go may have become this one: text that is not UTF-8, or times that are
        /// too close. A player must not be able to disconnect the others by sending such a pair.
        /// </summary>
        private bool MayMerge(TKey read) =>
            read is string text ? text.Contains('\ufffd', StringComparison.Ordinal) : key.Kind == Kind.Packed && read is not IConvertible;
    }
}

#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using Kagami.Wire;

namespace Kagami.Serialization
{
    /// <summary>A Go struct, as a map keyed by field name. Its fields are added after it is made, since it may contain itself.</summary>
    public sealed class StructCodec<T> : Codec<T>
    {
        /// <summary>What a read keeps for a field, besides the place of the one key that matches it inexactly.</summary>
        private const int Unseen = 0, Exact = -1, Ambiguous = -2;
        private const int FewFields = 32;

        private readonly Func<T> create;
        private readonly List<Member> members = new();
        private long zeroBytes;

        public StructCodec(Func<T> create) => this.create = create;

        internal override long ZeroBytes => zeroBytes != 0 ? zeroBytes : zeroBytes = SumZeroBytes();

        public override T Zero() => create();

        /// <summary>Adds a field. The setter returns the struct that it has changed.</summary>
        public StructCodec<T> Field<TField>(
            string name, Codec<TField> codec, Func<T, TField> get, Func<T, TField, T> set, bool omitEmpty = false, string[]? aliases = null)
        {
            members.Add(new Member<TField>(name, aliases ?? Array.Empty<string>(), codec, get, set, omitEmpty));
            return this;
        }

        internal override T ReadValue(ref MessagePackReader reader)
        {
            T value = create();
            Span<int> seen = members.Count <= FewFields ? stackalloc int[FewFields] : new int[members.Count];
            seen.Clear();
            ArraySegment<byte> whole = reader.Input.Rest;
            for (int count = reader.Next().Count(TokenKind.Map), next = 0; count > 0; count--)
            {
                Token key = reader.Next();
                if (key.Kind != TokenKind.String)
                {
                    throw key.Mismatch("a field's name");
                }

                // Fields nearly always come in order, which saves the search.
                bool inOrder = next < members.Count && key.Payload.AsSpan().SequenceEqual(members[next].Keys[0]);
                int i = inOrder ? next : IndexOf(key.Payload, ignoreCase: false);
                if (i >= 0)
                {
                    if (seen[i] == Exact)
                    {
                        throw Repeated(i);
                    }

                    (seen[i], next) = (Exact, i + 1);
                    value = members[i].Read(ref reader, value);
                    continue;
                }
                i = IndexOf(key.Payload, ignoreCase: true);
                if (i >= 0 && seen[i] != Exact)
                {
                    seen[i] = seen[i] == Unseen ? whole.Count - reader.Input.Rest.Count : Ambiguous;
                }

                reader.Skip();
            }

            // A key that differs in case counts only if no exact one has come.
            WireReader end = reader.Input;
            for (int i = 0; i < members.Count; i++)
            {
                if (seen[i] == Ambiguous)
                {
                    throw Repeated(i);
                }

                if (seen[i] <= 0)
                {
                    continue;
                }

                reader.Input = new WireReader(whole[seen[i]..]);
                value = members[i].Read(ref reader, value);
            }
            reader.Input = end;
            return value;
        }

        internal override void WriteValue(MessagePackWriter writer, T value)
        {
            int header = writer.Output.Length, count = 0;
            writer = writer.Map(members.Count);
            foreach (Member member in members)
            {
                count += member.Write(writer, value) ? 1 : 0;
            }

            writer.Recount(header, count);
        }

        private static int Lower(byte letter) => letter is >= (byte)'A' and <= (byte)'Z' ? letter | 0x20 : letter;

        private static bool EqualIgnoringCase(ReadOnlySpan<byte> a, ReadOnlySpan<byte> b)
        {
            bool equal = a.Length == b.Length;
            for (int i = 0; equal && i < a.Length; i++)
            {
                equal = Lower(a[i]) == Lower(b[i]);
            }
            return equal;
        }

        private long SumZeroBytes() => 8 + members.Sum(member => member.ZeroBytes);

        private ConnectionClosedException Repeated(int field) => Faults.Malformed($"MessagePack repeats the field {members[field].Name}");

        private int IndexOf(ReadOnlySpan<byte> key, bool ignoreCase)
        {
            for (int i = 0; i < members.Count; i++)
            {
                foreach (byte[] name in members[i].Keys)
                {
                    if (ignoreCase ? EqualIgnoringCase(key, name) : key.SequenceEqual(name))
                    {
                        return i;
                    }
                }
            }
            return -1;
        }

        private abstract class Member
        {
            protected Member(string name, string[] aliases) => (Name, Keys) =
                (name, aliases.Prepend(name).Select(Encoding.UTF8.GetBytes).ToArray());

            public string Name { get; }

            /// <summary>The name and then the aliases, in UTF-8.</summary>
            public byte[][] Keys { get; }

            public abstract long ZeroBytes { get; }

            public abstract T Read(ref MessagePackReader reader, T value);

            /// <summary>Returns false if it has left the field out.</summary>
            public abstract bool Write(MessagePackWriter writer, T value);
        }

        private sealed class Member<TField> : Member
        {
            private readonly Codec<TField> codec;
            private readonly Func<T, TField> get;
            private readonly Func<T, TField, T> set;
            private readonly bool omitEmpty;
            private byte[]? empty;

            public Member(string name, string[] aliases, Codec<TField> codec, Func<T, TField> get, Func<T, TField, T> set, bool omitEmpty)
                : base(name, aliases) => (this.codec, this.get, this.set, this.omitEmpty) = (codec, get, set, omitEmpty);

            public override long ZeroBytes => codec.ZeroBytes;

            public override T Read(ref MessagePackReader reader, T value) =>
                reader.TryNil() ? value : set(value, codec.ReadValue(ref reader));

            public override bool Write(MessagePackWriter writer, T value)
            {
                WireWriter output = writer.Output;
                int start = output.Length;
                writer.String(Name);
                int valueStart = output.Length;
                codec.Write(writer, get(value));
                if (!omitEmpty || !output.Written.AsSpan(valueStart).SequenceEqual(empty ??= EncodeZero()))
                {
                    return true;
                }

                output.Truncate(start);
                return false;
            }

            private byte[] EncodeZero()
            {
                var output = new WireWriter();
                codec.Write(new MessagePackWriter(output), codec.Zero());
                return output.Written.ToArray();
            }
        }
    }
}

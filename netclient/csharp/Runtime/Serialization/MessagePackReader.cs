#nullable enable
using System;
using System.Buffers.Binary;
using Kagami.Wire;

namespace Kagami.Serialization
{
    internal enum TokenKind : byte
    {
        Nil,
        Boolean,

        /// <summary>Any integer from zero up, however it was written.</summary>
        Unsigned,
        Negative,
        Float32,
        Float64,
        String,
        Binary,
        Time,
        Array,
        Map,
    }

    /// <summary>A whole scalar, or the header of an array or a map.</summary>
    internal readonly struct Token
    {
        public readonly TokenKind Kind;

        /// <summary>A number's bits, or a container's count.</summary>
        public readonly ulong Bits;
        public readonly ArraySegment<byte> Payload;

        private const long FirstSecond = -62_135_596_800, LastSecond = 253_402_300_799;

        public Token(TokenKind kind, ulong bits = 0, ArraySegment<byte> payload = default) => (Kind, Bits, Payload) = (kind, bits, payload);

        public ConnectionClosedException Mismatch(string wanted) => Faults.Malformed($"MessagePack has {Kind} where {wanted} is wanted");

        public int Count(TokenKind container) => Kind == container ? (int)Bits : throw Mismatch(container.ToString());

        /// <summary>A string or a binary. Either serves for the other, because some languages have only one of them.</summary>
        public ArraySegment<byte> Bytes() => Kind is TokenKind.String or TokenKind.Binary ? Payload : throw Mismatch("a string or bytes");

        public double Number() => Kind switch
        {
            TokenKind.Unsigned => (double)Bits,
            TokenKind.Negative => (double)(long)Bits,
            TokenKind.Float32 => BitConverter.Int32BitsToSingle((int)Bits),
            TokenKind.Float64 => BitConverter.Int64BitsToDouble((long)Bits),
            _ => throw Mismatch("a number"),
        };

        /// <summary>Returns the bits of an integer within a range, which a float may stand for if it is whole.</summary>
        public long Integer(long least, ulong most)
        {
            const double Two63 = 9223372036854775808.0;
            (bool negative, ulong bits) = (Kind == TokenKind.Negative, Bits);
            if (Kind is not (TokenKind.Unsigned or TokenKind.Negative))
            {
                double number = Number();
                if (number != Math.Floor(number) || number < -Two63 || number >= 2 * Two63)
                {
                    throw Mismatch("an integer");
                }

                (negative, bits) = (number < 0, number < 0 ? (ulong)(long)number : (ulong)number);
            }
            bool fits = negative ? (long)bits >= least : bits <= most;
            return fits
                ? (long)bits
                : throw Faults.Malformed($"MessagePack has {Number()} where an integer from {least} to {most} is wanted");
        }

        /// <summary>A time outside the years 1 to 9999 becomes the nearest one inside.</summary>
        public DateTimeOffset Time()
        {
            if (Kind != TokenKind.Time)
            {
                throw Mismatch("a time");
            }

            ReadOnlySpan<byte> bytes = Payload;
            ulong last = bytes.Length == 4
                ? BinaryPrimitives.ReadUInt32BigEndian(bytes)
                : BinaryPrimitives.ReadUInt64BigEndian(bytes[^8..]);
            (long seconds, ulong nanoseconds) = bytes.Length == 12
                ? ((long)last, BinaryPrimitives.ReadUInt32BigEndian(bytes))
                : ((long)(last & ((1UL << 34) - 1)), last >> 34);
            if (nanoseconds >= Nanoseconds.Second)
            {
                throw Faults.Malformed($"a time has {nanoseconds} nanoseconds");
            }

            if (seconds is < FirstSecond or > LastSecond)
            {
                return seconds < 0 ? DateTimeOffset.MinValue : DateTimeOffset.MaxValue;
            }

            return DateTimeOffset.FromUnixTimeSeconds(seconds).AddTicks((long)nanoseconds / 100);
        }
    }

    /// <summary>Splits a server's MessagePack into tokens, and bounds the memory that its value may take.</summary>
    internal struct MessagePackReader
    {
        public const int MaxDepth = 128;

        // One nil can stand for a struct of any size. The base allows for whatever a server may have accepted and passed on.
        private const long BaseMemory = (64 << 20) + (256 << 10);
        private const long MemoryPerByte = 64;
        private const byte Nil = 0xc0;

        /// <summary>The place in the input, to return to.</summary>
        public WireReader Input;
        private long memory;

        /// <summary>Checks that the bytes are exactly one value, so that every count in them is backed by items.</summary>
        public MessagePackReader(ArraySegment<byte> bytes)
        {
            (Input, memory) = (new WireReader(bytes), BaseMemory + (MemoryPerByte * bytes.Count));
            Skip();
            Input.ExpectEnd();
            Input = new WireReader(bytes);
        }

        /// <summary>Pays for an allocation before it is made.</summary>
        public void Spend(long count, long bytesEach)
        {
            if (count > memory / Math.Max(bytesEach, 1))
            {
                throw Faults.Malformed("a MessagePack value needs too much memory for its size");
            }

            memory -= count * bytesEach;
        }

        public bool TryNil() => Input.Peek() == Nil && Input.Byte() == Nil;

        public void Skip(int depth = 0)
        {
            Token token = Next();
            if (token.Kind == TokenKind.Time)
            {
                token.Time();
            }

            if (token.Kind < TokenKind.Array)
            {
                return;
            }

            if (depth == MaxDepth)
            {
                throw Faults.Malformed($"a MessagePack value is nested more than {MaxDepth} deep");
            }

            for (ulong items = token.Kind == TokenKind.Map ? 2 * token.Bits : token.Bits; items > 0; items--)
            {
                Skip(depth + 1);
            }
        }

        public Token Next()
        {
            byte code = Input.Byte();
            return code switch
            {
                < 0x80 => new Token(TokenKind.Unsigned, code),
                < 0x90 => new Token(TokenKind.Map, code & 0x0fu),
                < 0xa0 => new Token(TokenKind.Array, code & 0x0fu),
                < 0xc0 => Sized(TokenKind.String, code & 0x1fu),
                Nil => default,
                0xc2 or 0xc3 => new Token(TokenKind.Boolean, code & 1u),
                >= 0xc4 and <= 0xc6 => Sized(TokenKind.Binary, BigEndian(1 << (code - 0xc4))),
                >= 0xc7 and <= 0xc9 => Extension(BigEndian(1 << (code - 0xc7))),
                0xca => new Token(TokenKind.Float32, BigEndian(4)),
                0xcb => new Token(TokenKind.Float64, BigEndian(8)),
                >= 0xcc and <= 0xcf => new Token(TokenKind.Unsigned, BigEndian(1 << (code - 0xcc))),
                >= 0xd0 and <= 0xd3 => Signed(1 << (code - 0xd0)),
                >= 0xd4 and <= 0xd8 => Extension(1UL << (code - 0xd4)),
                >= 0xd9 and <= 0xdb => Sized(TokenKind.String, BigEndian(1 << (code - 0xd9))),
                0xdc or 0xdd => new Token(TokenKind.Array, BigEndian(2 << (code - 0xdc))),
                0xde or 0xdf => new Token(TokenKind.Map, BigEndian(2 << (code - 0xde))),
                >= 0xe0 => new Token(TokenKind.Negative, (ulong)(sbyte)code),
                _ => throw Faults.Malformed($"MessagePack has no code {code}"),
            };
        }

        private ulong BigEndian(int width)
        {
            ulong number = 0;
            for (; width > 0; width--)
            {
                number = (number << 8) | Input.Byte();
            }

            return number;
        }

        private Token Signed(int width)
        {
            int spare = 64 - (8 * width);
            long number = (long)(BigEndian(width) << spare) >> spare;
            return new Token(number < 0 ? TokenKind.Negative : TokenKind.Unsigned, (ulong)number);
        }

        private Token Sized(TokenKind kind, ulong length) => new Token(kind, length, Input.Take(length));

        private Token Extension(ulong length)
        {
            sbyte type = (sbyte)Input.Byte();
            if (type != -1 || length is not (4 or 8 or 12))
            {
                throw Faults.Malformed($"MessagePack has extension {type} of {length} bytes, which is no timestamp");
            }

            return Sized(TokenKind.Time, length);
        }
    }
}

#nullable enable
using System;
using System.Text;
using Kagami.Wire;

namespace Kagami.Serialization
{
    internal class IntegerCodec<T> : Codec<T>
    {
        private readonly long least;
        private readonly ulong most;
        private readonly Func<T, long> toBits;
        private readonly Func<long, T> fromBits;

        public IntegerCodec(Kind kind, long least, ulong most, Func<T, long> toBits, Func<long, T> fromBits) =>
            (Kind, this.least, this.most, this.toBits, this.fromBits) = (kind, least, most, toBits, fromBits);

        internal override Kind Kind { get; }

        internal override T ReadValue(ref MessagePackReader reader) => fromBits(reader.Next().Integer(least, most));

        internal override void WriteValue(MessagePackWriter writer, T value)
        {
            if (least < 0)
            {
                writer.Signed(toBits(value));
            }
            else
            {
                writer.Unsigned((ulong)toBits(value));
            }
        }

        internal override T ReadField(ref WireReader reader, T baseline)
        {
            long bits = toBits(baseline) + reader.Varint();
            T value = fromBits(bits);
            return toBits(value) == bits ? value : throw Faults.Malformed($"{bits} does not fit a field of {Kind}");
        }

        internal override void WriteField(WireWriter writer, T value) => writer.Varint(toBits(value));

        internal override bool Same(T a, T b) => toBits(a) == toBits(b);
    }

    internal sealed class BooleanCodec : IntegerCodec<bool>
    {
        public BooleanCodec() : base(Kind.Bool, 0, 1, value => value ? 1 : 0, bits => bits != 0)
        {
        }

        internal override bool ReadValue(ref MessagePackReader reader) => reader.Next().Count(TokenKind.Boolean) != 0;

        internal override void WriteValue(MessagePackWriter writer, bool value) => writer.Boolean(value);
    }

    internal sealed class Float32Codec : Codec<float>
    {
        internal override Kind Kind => Kind.Float32;

        internal override float ReadValue(ref MessagePackReader reader)
        {
            double number = reader.Next().Number();
            return double.IsFinite(number) && Math.Abs(number) > float.MaxValue
                ? throw Faults.Malformed($"{number} does not fit a float")
                : (float)number;
        }

        internal override void WriteValue(MessagePackWriter writer, float value) => writer.Float32(value);

        internal override float ReadField(ref WireReader reader, float baseline) => reader.Float32();

        internal override void WriteField(WireWriter writer, float value) => writer.Float32(value);

        internal override float FromComponents(Components components) => (float)components.Numbers.X;
    }

    internal sealed class Float64Codec : Codec<double>
    {
        internal override Kind Kind => Kind.Float64;

        internal override double ReadValue(ref MessagePackReader reader) => reader.Next().Number();

        internal override void WriteValue(MessagePackWriter writer, double value) => writer.Float64(value);

        internal override double ReadField(ref WireReader reader, double baseline) => reader.Float64();

        internal override void WriteField(WireWriter writer, double value) => writer.Float64(value);

        internal override double FromComponents(Components components) => components.Numbers.X;
    }

    internal sealed class Vec3Codec : Codec<Vec3>
    {
        private readonly StructCodec<Vec3> packed = new StructCodec<Vec3>(() => default)
            .Field("X", new Float64Codec(), v => v.X, (v, x) => new Vec3(x, v.Y, v.Z))
            .Field("Y", new Float64Codec(), v => v.Y, (v, y) => new Vec3(v.X, y, v.Z))
            .Field("Z", new Float64Codec(), v => v.Z, (v, z) => new Vec3(v.X, v.Y, z));

        internal override Kind Kind => Kind.Vec3;

        internal override long ZeroBytes => 24;

        internal override Vec3 ReadValue(ref MessagePackReader reader) => packed.ReadValue(ref reader);

        internal override void WriteValue(MessagePackWriter writer, Vec3 value) => packed.WriteValue(writer, value);

        internal override Vec3 ReadField(ref WireReader reader, Vec3 baseline) =>
            new Vec3(reader.Float64(), reader.Float64(), reader.Float64());

        internal override void WriteField(WireWriter writer, Vec3 value) => writer.Float64(value.X).Float64(value.Y).Float64(value.Z);

        internal override Vec3 FromComponents(Components components) =>
            new Vec3(components.Numbers.X, components.Numbers.Y, components.Numbers.Z);
    }

    internal sealed class QuatCodec : Codec<Quat>
    {
        private readonly StructCodec<Quat> packed = new StructCodec<Quat>(() => default)
            .Field("X", new Float64Codec(), q => q.X, (q, x) => new Quat(x, q.Y, q.Z, q.W))
            .Field("Y", new Float64Codec(), q => q.Y, (q, y) => new Quat(q.X, y, q.Z, q.W))
            .Field("Z", new Float64Codec(), q => q.Z, (q, z) => new Quat(q.X, q.Y, z, q.W))
            .Field("W", new Float64Codec(), q => q.W, (q, w) => new Quat(q.X, q.Y, q.Z, w));

        internal override Kind Kind => Kind.Quat;

        internal override long ZeroBytes => 32;

        internal override Quat ReadValue(ref MessagePackReader reader) => packed.ReadValue(ref reader);

        internal override void WriteValue(MessagePackWriter writer, Quat value) => packed.WriteValue(writer, value);

        internal override Quat ReadField(ref WireReader reader, Quat baseline) =>
            new Quat(reader.Float64(), reader.Float64(), reader.Float64(), reader.Float64());

        internal override void WriteField(WireWriter writer, Quat value) =>
            writer.Float64(value.X).Float64(value.Y).Float64(value.Z).Float64(value.W);

        internal override Quat FromComponents(Components components) => components.Numbers;
    }

    internal sealed class StringCodec : Codec<string>
    {
        private readonly bool emptyIsZero;

        public StringCodec(bool emptyIsZero) => this.emptyIsZero = emptyIsZero;

        internal override Kind Kind => Kind.String;

        public override string Zero() => "";

        internal override string ReadValue(ref MessagePackReader reader) => Encoding.UTF8.GetString(reader.Next().Bytes());

        internal override void WriteValue(MessagePackWriter writer, string value)
        {
            if (emptyIsZero && value.Length == 0)
            {
                writer.Nil();
            }
            else
            {
                writer.String(value);
            }
        }

        internal override string ReadField(ref WireReader reader, string baseline) => reader.Text();

        internal override void WriteField(WireWriter writer, string value) => writer.Text(value ?? "");

        internal override bool Same(string a, string b) => a == b;
    }

    internal sealed class BytesCodec : Codec<byte[]>
    {
        private readonly int? fixedLength;

        public BytesCodec(int? fixedLength) => this.fixedLength = fixedLength;

        internal override long ZeroBytes => 8 + (fixedLength ?? 0);

        public override byte[] Zero() => fixedLength is int length ? new byte[length] : Array.Empty<byte>();

        internal override byte[] ReadValue(ref MessagePackReader reader)
        {
            ArraySegment<byte> bytes = reader.Next().Bytes();
            if (bytes.Count > fixedLength)
            {
                throw Faults.Malformed($"{bytes.Count} bytes do not fit an array of {fixedLength}");
            }

            byte[] value = new byte[fixedLength ?? bytes.Count];
            bytes.CopyTo(value);
            return value;
        }

        internal override void WriteValue(MessagePackWriter writer, byte[] value)
        {
            if (value.Length > fixedLength)
            {
                throw new ArgumentException($"{value.Length} bytes do not fit the server's array of {fixedLength}.");
            }

            // The Go type may marshal itself, and refuse to be read from no bytes.
            if (value.Length == 0)
            {
                writer.Nil();
            }
            else
            {
                writer.Binary(value);
            }
        }
    }

    internal sealed class TimeCodec : Codec<DateTimeOffset>
    {
        internal override DateTimeOffset ReadValue(ref MessagePackReader reader) => reader.Next().Time();

        internal override void WriteValue(MessagePackWriter writer, DateTimeOffset value) => writer.Time(value);
    }
}

#nullable enable
using System;
using System.Collections.Generic;
using Kagami.Wire;

namespace Kagami.Serialization
{
    /// <summary>The codecs of Go's types, for generated code.</summary>
    [System.Diagnostics.CodeAnalysis.SuppressMessage("Naming", "CA1720", Justification = "Each is named after its type.")]
    public static class Codecs
    {
        public static Codec<bool> Boolean { get; } = new BooleanCodec();

        public static Codec<sbyte> Int8 { get; } =
            new IntegerCodec<sbyte>(Kind.Int8, sbyte.MinValue, (ulong)sbyte.MaxValue, v => v, n => (sbyte)n);

        public static Codec<short> Int16 { get; } =
            new IntegerCodec<short>(Kind.Int16, short.MinValue, (ulong)short.MaxValue, v => v, n => (short)n);

        public static Codec<int> Int32 { get; } = new IntegerCodec<int>(Kind.Int32, int.MinValue, int.MaxValue, v => v, n => (int)n);

        public static Codec<long> Int64 { get; } = new IntegerCodec<long>(Kind.Int64, long.MinValue, long.MaxValue, v => v, n => n);

        public static Codec<byte> UInt8 { get; } = new IntegerCodec<byte>(Kind.UInt8, 0, byte.MaxValue, v => v, n => (byte)n);

        public static Codec<ushort> UInt16 { get; } = new IntegerCodec<ushort>(Kind.UInt16, 0, ushort.MaxValue, v => v, n => (ushort)n);

        public static Codec<uint> UInt32 { get; } = new IntegerCodec<uint>(Kind.UInt32, 0, uint.MaxValue, v => v, n => (uint)n);

        public static Codec<ulong> UInt64 { get; } = new IntegerCodec<ulong>(Kind.UInt64, 0, ulong.MaxValue, v => (long)v, n => (ulong)n);

        public static Codec<float> Float32 { get; } = new Float32Codec();

        public static Codec<double> Float64 { get; } = new Float64Codec();

        public static Codec<Vec3> Vec3 { get; } = new Vec3Codec();

        public static Codec<Quat> Quat { get; } = new QuatCodec();

        public static Codec<string> String { get; } = new StringCodec(emptyIsZero: false);

        /// <summary>For a Go type that marshals itself as text. The empty string stands for its zero value.</summary>
        public static Codec<string> Text { get; } = new StringCodec(emptyIsZero: true);

        public static Codec<byte[]> Bytes { get; } = new BytesCodec(null);

        public static Codec<DateTimeOffset> Time { get; } = new TimeCodec();

        /// <summary>For Go's any.</summary>
        public static Codec<object?> Any { get; } = new AnyCodec(nil: null);

        /// <summary>For Go's any as a key, where <see cref="DBNull"/> stands for nil.</summary>
        public static Codec<object> AnyKey { get; } = new AnyCodec(nil: DBNull.Value)!;

        public static Codec<NetworkRef<T>> Ref<T>() where T : NetworkIdentity =>
            new IntegerCodec<NetworkRef<T>>(Kind.Ref, 0, ulong.MaxValue, v => (long)v.NetId, n => new NetworkRef<T>((ulong)n));

        public static Codec<byte[]> FixedBytes(int length) => new BytesCodec(length);

        public static Codec<T[]> FixedArray<T>(Codec<T> item, int length) => new FixedArrayCodec<T>(item, length);

        public static Codec<List<T>> List<T>(Codec<T> item) => new ListCodec<T>(item);

        public static Codec<Dictionary<TKey, TValue>> Dictionary<TKey, TValue>(Codec<TKey> key, Codec<TValue> value) where TKey : notnull =>
            new DictionaryCodec<TKey, TValue>(key, value);

        /// <summary>For a pointer to what is a value type in C#.</summary>
        public static Codec<T?> Nullable<T>(Codec<T> value) where T : struct =>
            new ConvertedCodec<T?, T>(value, v => v, v => v!.Value, optional: true);

        /// <summary>For a pointer to what is a class in C#.</summary>
        public static Codec<T?> Optional<T>(Codec<T> value) where T : class =>
            new ConvertedCodec<T?, T>(value, v => v, v => v!, optional: true);

        /// <summary>For a synced field that holds MessagePack although its shape has an encoding of its own.</summary>
        public static Codec<T> Packed<T>(Codec<T> value) => Converted(value, v => v, v => v);

        /// <summary>For a type that travels as the MessagePack of another.</summary>
        public static Codec<T> Converted<T, TInner>(Codec<TInner> inner, Func<TInner, T> wrap, Func<T, TInner> unwrap) =>
            new ConvertedCodec<T, TInner>(inner, wrap, unwrap, optional: false);
    }
}

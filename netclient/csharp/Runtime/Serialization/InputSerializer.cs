#nullable enable
using System;
using Kagami.Wire;

namespace Kagami.Serialization
{
    /// <summary>The input of a predicted type. Generated structs implement it.</summary>
    public interface INetworkInput
    {
        /// <summary>Passes each field through the serializer, and stores what that returns.</summary>
        void Serialize(InputSerializer serializer);
    }

    /// <summary>Describes, writes or reads an input: a mask of the fields that are not zero, and then their values.</summary>
    public sealed class InputSerializer
    {
        private enum Mode
        {
            Describe,
            Write,
            Read,
        }

        private Mode mode;
        private WireWriter output = null!;
        private WireReader input;
        private ulong mask;
        private int index;

        internal InputSerializer()
        {
        }

        public bool Field(string name, bool value) => Next(name, Kind.Bool, value);

        public long Field(string name, long value)
        {
            if (!Next(name, Kind.Int64, value != 0))
            {
                return 0;
            }

            if (mode == Mode.Read)
            {
                return input.Varint();
            }

            output.Varint(value);
            return value;
        }

        public ulong Field(string name, ulong value)
        {
            if (!Next(name, Kind.UInt64, value != 0))
            {
                return 0;
            }

            if (mode == Mode.Read)
            {
                return input.Uvarint();
            }

            output.Uvarint(value);
            return value;
        }

        public float Field(string name, float value)
        {
            if (!float.IsFinite(value))
            {
                throw new ArgumentException($"The input's {name} is {value}, and must be finite.");
            }

            if (!Next(name, Kind.Float32, value != 0))
            {
                return 0;
            }

            if (mode == Mode.Read)
            {
                return input.Float32();
            }

            output.Float32(value);
            return value;
        }

        /// <summary>Returns the layout that a client tells its server.</summary>
        internal byte[] Describe<T>() where T : struct, INetworkInput
        {
            (mode, output, index) = (Mode.Describe, new WireWriter(), 0);
            default(T).Serialize(this);
            if (index > Protocol.MaxInputFields)
            {
                throw new ArgumentException($"An input has over {Protocol.MaxInputFields} fields.");
            }

            output.PrefixUvarint(0, (ulong)index);
            return output.Written.ToArray();
        }

        /// <summary>An input that is all zero takes no bytes.</summary>
        internal void Write<T>(WireWriter writer, T value) where T : struct, INetworkInput
        {
            int start = writer.Length;
            (mode, output, index, mask) = (Mode.Write, writer, 0, 0);
            value.Serialize(this);
            if (mask != 0)
            {
                writer.PrefixUvarint(start, mask);
            }
        }

        internal T Read<T>(ArraySegment<byte> encoded) where T : struct, INetworkInput
        {
            (mode, input, index) = (Mode.Read, new WireReader(encoded), 0);
            mask = input.More ? input.Uvarint() : 0;
            T value = default;
            value.Serialize(this);
            return value;
        }

        /// <summary>Returns whether the next field has a value.</summary>
        private bool Next(string name, Kind kind, bool isSet)
        {
            ulong bit = 1UL << index++;
            if (mode == Mode.Describe)
            {
                output.Text(name).Byte((byte)kind);
            }

            if (mode == Mode.Write && isSet)
            {
                mask |= bit;
            }

            return mode != Mode.Describe && (mask & bit) != 0;
        }
    }
}

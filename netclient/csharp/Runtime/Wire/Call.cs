#nullable enable
using System;
using System.Text;

namespace Kagami.Wire
{
    /// <summary>Says what a call's target is.</summary>
    internal enum CallForm : byte
    {
        /// <summary>It has none.</summary>
        Message,

        /// <summary>A netId: a command, or an RPC.</summary>
        Object,

        /// <summary>A request number: a request, or its reply.</summary>
        Request,

        /// <summary>A request number. The body is a code and a text.</summary>
        Failure,
    }

    /// <summary>A typed message with its addressing.</summary>
    internal struct Call
    {
        public CallForm Form;

        /// <summary>An index into the server's messages.</summary>
        public ulong Message;
        public ulong Target;
        public ArraySegment<byte> Body;

        public static Call Read(ref WireReader reader)
        {
            ulong head = reader.Uvarint();
            var call = new Call { Form = (CallForm)(head & 3), Message = head >> 2 };
            if (call.Form != CallForm.Message)
            {
                call.Target = reader.Uvarint();
            }

            call.Body = reader.Bytes();
            return call;
        }

        /// <summary>Writes all but the body.</summary>
        public readonly WireWriter WriteHead(WireWriter writer)
        {
            writer.Uvarint((Message << 2) | (ulong)Form);
            return Form == CallForm.Message ? writer : writer.Uvarint(Target);
        }

        public readonly (int Code, string Text) ReadFailure()
        {
            var reader = new WireReader(Body);
            return ((int)reader.Varint(), Encoding.UTF8.GetString(reader.Rest));
        }
    }
}

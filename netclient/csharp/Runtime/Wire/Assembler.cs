#nullable enable
using System;

namespace Kagami.Wire
{
    /// <summary>Joins the fragments of a server's large payloads.</summary>
    internal sealed class Assembler
    {
        private readonly WireWriter single = new();
        private WireWriter? joined;

        public static ServerPayload KindOf(ReadOnlySpan<byte> payload) => payload.IsEmpty ? ServerPayload.None : (ServerPayload)payload[0];

        /// <summary>
        /// Takes the next payload as it arrived. Unless more fragments are to come, it gives a whole one that is
        /// valid until the next call, even if a callback closes the link.
        /// </summary>
        public bool Add(ReadOnlySpan<byte> payload, out ArraySegment<byte> whole)
        {
            ServerPayload kind = KindOf(payload);
            if (kind is not (ServerPayload.Fragment or ServerPayload.LastFragment))
            {
                whole = single.Clear().Raw(payload).Written;
                return true;
            }
            joined ??= new WireWriter();
            if (joined.Length + payload.Length - 1 > Protocol.MaxFrameBytes)
            {
                throw Faults.TooLarge($"a frame of over {Protocol.MaxFrameBytes} bytes");
            }

            whole = joined.Raw(payload.Slice(1)).Written;
            if (kind == ServerPayload.LastFragment)
            {
                joined = null;
            }

            return joined == null;
        }
    }
}

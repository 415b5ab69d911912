#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>A KCP connection's reliable payloads, joined end to end, for TLS to run on.</summary>
    internal sealed class KcpTunnel : DuplexStream
    {
        /// <summary>How much is queued before a write waits: several windows.</summary>
        private const int MostQueued = 256 << 10;

        private readonly KcpConnection connection;
        private ArraySegment<byte> unread;

        public KcpTunnel(KcpConnection connection) => this.connection = connection;

        public override int Read(byte[] buffer, int offset, int count)
        {
            while (unread.Count == 0)
            {
                connection.WaitForPacket();
                if (!connection.TryReceive(out Packet packet))
                {
                    throw new LinkException(Distrust(connection.CloseError!));
                }
                unread = packet.Channel == Channel.Reliable ? packet.Payload : default;
            }
            int size = Math.Min(count, unread.Count);
            unread.AsSpan(0, size).CopyTo(buffer.AsSpan(offset));
            unread = unread.Slice(size);
            return size;
        }

        public override void Write(byte[] buffer, int offset, int count)
        {
            connection.WaitForRoom(MostQueued);
            connection.Send(Channel.Reliable, buffer.AsSpan(offset, count));
            connection.Flush();
        }

        /// <summary>It does not linger: the layer above has had its goodbye answered, or has given up.</summary>
        protected override void Dispose(bool disposing)
        {
            connection.Abort(new CloseError(CloseReason.Closed));
            base.Dispose(disposing);
        }

        /// <summary>Anybody on the path can forge a reason below TLS, so it must not pass for the game's word.</summary>
        private static CloseError Distrust(CloseError error) => error.Reason
            is CloseReason.Network or CloseReason.Timeout or CloseReason.TooSlow or CloseReason.Protocol or CloseReason.Version or CloseReason.Full
            ? new CloseError(error.Reason, error.Text)
            : new CloseError(CloseReason.Network, $"the link under TLS ended: {new CloseError(error.Reason)}");
    }
}

#nullable enable
using System;

namespace Kagami.Transport
{
    /// <summary>The game's side of a connection, whose network side runs on background threads.</summary>
    internal abstract class Connection : IConnection
    {
        protected Connection(Limits limits) => Inbox = new Inbox(limits.ReceiveQueueBytes);

        public CloseError? CloseError
        {
            get
            {
                lock (Gate)
                {
                    return Inbox.IsEmpty ? Inbox.Reason : null;
                }
            }
        }

        public abstract int Queued { get; }

        public abstract LinkQuality Quality { get; }

        /// <summary>Guards all that the threads share. Nobody holds it while waiting for the network.</summary>
        protected object Gate { get; } = new object();

        protected Inbox Inbox { get; }

        public void Send(Channel channel, ReadOnlySpan<byte> payload)
        {
            FrameKind kind = Frames.KindOf(channel, payload);
            lock (Gate)
            {
                if (Inbox.Reason == null)
                {
                    Enqueue(kind, payload);
                }
            }
        }

        public bool TryReceive(out Packet packet)
        {
            lock (Gate)
            {
                return Inbox.TryTake(Millis.Now, out packet);
            }
        }

        public abstract void Flush();

        public abstract void Close(CloseError reason);

        public void Dispose() => Close(new CloseError(CloseReason.Closed));

        /// <summary>Called with the gate held.</summary>
        protected abstract void Enqueue(FrameKind kind, ReadOnlySpan<byte> payload);
    }
}

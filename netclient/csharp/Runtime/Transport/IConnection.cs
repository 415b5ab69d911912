#nullable enable
using System;

namespace Kagami
{
    /// <summary>A delivery guarantee.</summary>
    public enum Channel
    {
        /// <summary>Payloads arrive whole, once and in order.</summary>
        Reliable,

        /// <summary>Payloads arrive whole or not at all, in any order. A transport may carry them reliably.</summary>
        Unreliable,
    }

    /// <summary>One received payload.</summary>
    public readonly struct Packet
    {
        /// <summary>The largest payload that a connection carries, on either channel.</summary>
        public const int MaxPayload = 1 << 20;

        public Packet(ArraySegment<byte> payload, Channel channel, TimeSpan age)
        {
            Payload = payload;
            Channel = channel;
            Age = age;
        }

        /// <summary>Valid until the next <see cref="IConnection.TryReceive"/>.</summary>
        public ArraySegment<byte> Payload { get; }

        public Channel Channel { get; }

        /// <summary>How long the payload waited in the transport before it was received.</summary>
        public TimeSpan Age { get; }
    }

    /// <summary>
    /// Carries whole payloads to and from a server. One thread at a time uses it, and no member waits
    /// for the server. Disposing of it closes it with <see cref="CloseReason.Closed"/>.
    /// </summary>
    public interface IConnection : IDisposable
    {
        /// <summary>Why the connection ended. It is null until the last packet has been received.</summary>
        CloseError? CloseError { get; }

        /// <summary>How many sent bytes this side still holds. The caller has to bound it.</summary>
        int Queued { get; }

        LinkQuality Quality { get; }

        /// <summary>
        /// Queues a copy of the payload, which may wait for <see cref="Flush"/>.
        /// It does nothing on a connection that has ended.
        /// </summary>
        /// <exception cref="ArgumentException">The payload is over <see cref="Packet.MaxPayload"/>.</exception>
        void Send(Channel channel, ReadOnlySpan<byte> payload);

        /// <summary>Starts delivering what <see cref="Send"/> has queued.</summary>
        void Flush();

        /// <summary>Takes the next packet. When there is none, check <see cref="CloseError"/>.</summary>
        bool TryReceive(out Packet packet);

        /// <summary>
        /// Delivers what is queued on the reliable channel and then the reason, in the background and
        /// within a bounded time. Packets not yet received are discarded. Only the first call counts.
        /// With <see cref="CloseReason.Closed"/> it may take 50 ms, so that the process can exit afterwards.
        /// </summary>
        void Close(CloseError reason);
    }

    /// <summary>Opens connections to one server.</summary>
    public interface IDialer
    {
        /// <summary>Whether its connections use TLS, or something as strong.</summary>
        bool IsEncrypted { get; }

        /// <summary>
        /// Returns at once, with a connection that may still be connecting. What is sent meanwhile is
        /// queued. A failure to connect is never thrown: it shows in <see cref="IConnection.CloseError"/>.
        /// </summary>
        IConnection Dial();
    }
}

#nullable enable
using System;
using Kagami.Serialization;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class Session
    {
        /// <summary>How much may be on its way, so that what is repeated after an absence fits the server's receive queue.</summary>
        private const int InputWindow = 1 << 20;

        /// <summary>The parts into which a stamp divides a tick.</summary>
        private const double StampUnit = 256;

        /// <summary>The reliable payloads of a session that can resume.</summary>
        private PayloadLog outbox = new();

        /// <summary>The number of the last of them that the link was given.</summary>
        private ulong transmitted;

        /// <summary>The tick that was last acknowledged.</summary>
        private ulong acknowledged;

        public void SendReady(ulong counter) => Transmit(Channel.Reliable, output.Begin(ClientPayload.Ready).Uvarint(counter).Written);

        public void SendCall<T>(CallForm form, ulong target, T message) where T : INetworkMessage
        {
            if (message is null)
            {
                throw new ArgumentNullException(nameof(message));
            }

            MessageType type = client.Schema.MessageOf(typeof(T).IsValueType ? typeof(T) : message.GetType());
            if (World!.Prediction.Replaying)
            {
                // the step has had its turn to send
                if (form == CallForm.Request)
                {
                    throw new InvalidOperationException("A step cannot make a request in a replay: check IsReplaying.");
                }

                return;
            }
            if (!Binding.Numbers.TryGetValue(type, out ulong number))
            {
                throw new InvalidOperationException($"The server does not know the message {type.Name}.");
            }

            Channel channel = form == CallForm.Request ? Channel.Reliable : type.Channel;
            if (channel == Channel.Reliable)
            {
                World.Writes.Send(); // so that the handler sees them
            }

            BeginStamped(channel == Channel.Reliable ? ClientPayload.Call : ClientPayload.UnreliableCall);
            int body = new Call { Form = form, Message = number, Target = target }.WriteHead(output).Length;
            if (type is MessageType<T> exact)
            {
                exact.Codec.Write(new MessagePackWriter(output), message);
            }
            else
            {
                type.WriteBoxed(new MessagePackWriter(output), message);
            }

            output.PrefixLength(body);
            if (output.Length > Binding.Welcome.InputBytes)
            {
                throw new ArgumentException(
                    $"The message {type.Name} takes {output.Length} bytes, and the server accepts {Binding.Welcome.InputBytes}.", nameof(message));
            }
            Transmit(channel, output.Written);
        }

        /// <summary>Starts a call, an acknowledgement or an input, with what the client is showing if the server rewinds.</summary>
        public WireWriter BeginStamped(ClientPayload kind)
        {
            output.Begin(kind);
            if (!Binding.WantsStamps)
            {
                return output;
            }

            ulong seen = World!.Timeline?.Seen ?? World.Tick;
            double behind = Math.Round((seen - World.Clock.Moment) * StampUnit, MidpointRounding.AwayFromZero);
            return output.UInt16((ushort)decoder.ServerTick(seen)).Varint((long)Math.Clamp(behind, int.MinValue, int.MaxValue));
        }

        /// <summary>Sends a payload: at once, or at the end of the tick that is running.</summary>
        public void Transmit(Channel channel, ReadOnlySpan<byte> payload)
        {
            if (Reason != null)
            {
                return;
            }

            if (transfer?.Target != null && payload[0] != (byte)ClientPayload.Ack)
            {
                if (channel == Channel.Reliable)
                {
                    Hold(transfer, payload);
                }

                return;
            }
            if (channel == Channel.Reliable && CanResume)
            {
                outbox.Append(payload);
                DrainOutbox(InputWindow);
            }
            else if (IsInterrupted)
            {
                return;
            }
            else
            {
                link.Send(channel, payload);
            }
            int queued = Math.Max(link.Queued, outbox.Size);
            if (queued > client.Config.SendQueueBytes)
            {
                End(new CloseError(CloseReason.TooSlow, $"the server is {queued} bytes behind"));
            }
            else if (!client.Busy)
            {
                link.Flush();
            }
        }

        /// <summary>Hands payloads to the link until so many bytes of them are on their way.</summary>
        private void DrainOutbox(int window)
        {
            transmitted = Math.Max(transmitted, outbox.Acknowledged);
            while (!IsInterrupted && transmitted < outbox.Last && outbox.SizeThrough(transmitted) < window)
            {
                link.Send(Channel.Reliable, outbox[++transmitted]);
            }
        }

        /// <summary>Takes the server's count of the payloads that it has had.</summary>
        private void HandleReceived(ulong count)
        {
            if (count > outbox.Last)
            {
                throw Faults.Malformed($"the server has had {count} inputs, of {outbox.Last}");
            }

            outbox.Acknowledge(count);
            DrainOutbox(InputWindow);
        }

        /// <summary>Answers a frame once a second, so that the server can measure the round trip.</summary>
        private void Acknowledge()
        {
            if (!World!.Clock.Started || (acknowledged != 0 && World.Tick - acknowledged < (ulong)World.Clock.Rate))
            {
                return;
            }

            acknowledged = World.Tick;
            ulong held = (ulong)(Math.Max(0, Now - frameArrived) / Nanoseconds.Microsecond);
            Transmit(Channel.Unreliable, BeginStamped(ClientPayload.Ack).Uvarint(ServerTick).Uvarint(held).Written);
        }
    }
}

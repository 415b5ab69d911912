#nullable enable
using System;
using Kagami.Wire;

namespace Kagami
{
    internal sealed partial class Session
    {
        private readonly Frame frame = new();
        private readonly RefList<Call> unreliable = new();
        private EarlyCalls early = new();

        /// <summary>When the latest frame arrived.</summary>
        private long frameArrived;

        /// <summary>Stops at the first packet that came after now, so that no server can keep it going.</summary>
        private void Receive(long now)
        {
            for (bool more = true; more && Reason == null && HasLink;)
            {
                if (!link.TryReceive(out Packet packet))
                {
                    if (link.CloseError is CloseError cause)
                    {
                        LoseLink(cause, now);
                    }

                    return;
                }
                heard = Now - Nanoseconds.Of(packet.Age);
                more = heard <= now;
                try
                {
                    if (fragments.Add(packet.Payload, out ArraySegment<byte> payload))
                    {
                        Handle(payload, heard);
                    }
                }
                catch (ConnectionClosedException fault)
                {
                    EndAfterFrames(fault.Error);
                }
            }
        }

        private void Handle(ArraySegment<byte> payload, long arrived)
        {
            early.Expire(arrived);
            ServerPayload kind = Assembler.KindOf(payload);
            if (kind == ServerPayload.Calls)
            {
                HandleCalls(payload, arrived);
            }
            else if (interruption != null)
            {
                HandleResumed(interruption, new WireReader(payload));
            }
            else if (World == null)
            {
                HandleLogin(payload);
            }
            else if (kind == ServerPayload.CatchUp && transfer?.Target != null)
            {
                HandleThaw(payload, arrived);
            }
            else
            {
                HandleFrame(payload, arrived);
            }
        }

        /// <summary>Decodes a frame, applies it, and runs its callbacks: each step whole before the next.</summary>
        private void HandleFrame(ArraySegment<byte> payload, long arrived, bool firstOfTarget = false)
        {
            World world = World!;
            DelayedFrame? delayed = world.Timeline?.Keep(payload);
            Frame decoded = delayed?.Frame ?? frame;
            decoder.Decode(delayed?.Payload.Written ?? payload, decoded);

            frameArrived = arrived;
            world.Clock.Sample(decoded.Tick, arrived);
            if (decoded.Has(Section.Rtt))
            {
                world.Clock.Rtt = decoded.Status.RttMicroseconds * Nanoseconds.Microsecond;
            }

            if (firstOfTarget)
            {
                CompleteFirstFrame(decoded);
            }

            if (decoded.Status.Transfer is TransferOrder order)
            {
                TakeTransfer(order);
            }

            if (decoded.Has(Section.Received))
            {
                HandleReceived(decoded.Status.Received);
            }

            bool spawns = decoded.Spawns.Count > 0;
            if (delayed == null)
            {
                world.Take(decoded);
            }
            else
            {
                world.Timeline!.Take(delayed);
                if (spawns)
                {
                    HandleEarlyCalls();
                }
            }
        }

        /// <summary>Runs unreliable calls, and holds those that have come too soon.</summary>
        private void HandleCalls(ArraySegment<byte> payload, long arrived)
        {
            if (World == null)
            {
                early.Hold(0, payload.ToArray(), arrived);
                return;
            }
            var reader = new WireReader(payload[1..]);
            unreliable.Clear();
            decoder.ReadCalls(ref reader, unreliable);
            World.Timeline?.DelayCalls(unreliable);
            foreach (Call call in unreliable)
            {
                if ((call.Form == CallForm.Object && World.Latest(call.Target) == null) || !World.Events.QueueCall(call))
                {
                    early.Hold(
                        call.Target, call.WriteHead(output.Clear().Byte((byte)ServerPayload.Calls)).Bytes(call.Body).Written.ToArray(), arrived);
                }
            }
            World.Events.Dispatch();
        }

        /// <summary>Runs the held calls that need wait no longer.</summary>
        public void HandleEarlyCalls()
        {
            if (!early.Any)
            {
                return;
            }

            foreach ((byte[] payload, long arrived) in early.Take(World!))
            {
                try
                {
                    if (Reason == null)
                    {
                        HandleCalls(payload, arrived);
                    }
                }
                catch (ConnectionClosedException fault)
                {
                    End(fault.Error);
                }
            }
        }

        /// <summary>Gives a call to its handler or its request. The target is that of an RPC.</summary>
        public void DispatchCall(in Call call, NetworkIdentity? target)
        {
            try
            {
                if (call.Form == CallForm.Failure)
                {
                    Requests.Fail(call);
                }
                else if (call.Form == CallForm.Request)
                {
                    Requests.Answer(call, Binding.Messages[call.Message]);
                }
                else if (Binding.Messages[call.Message] is MessageType type)
                {
                    client.Handle(type, target, call.Body);
                }
            }
            catch (ConnectionClosedException fault)
            {
                End(fault.Error);
            }
        }
    }
}

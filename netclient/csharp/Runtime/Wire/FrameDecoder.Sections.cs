#nullable enable
using System;
using System.Collections.Generic;

namespace Kagami.Wire
{
    internal sealed partial class FrameDecoder
    {
        private static void ReadPrediction(ref WireReader reader, Frame frame)
        {
            int head = reader.Below(int.MaxValue, "the count of consumed inputs");
            int slack = (int)Math.Clamp(reader.Varint(), short.MinValue, short.MaxValue);
            frame.Status.Ack = new InputAck { Consumed = head >> 1, Disturbed = (head & 1) != 0, Slack = slack };
            Span<double> n = stackalloc double[8];
            while (reader.More)
            {
                if (frame.ExactStates.Count == Protocol.MaxPredicted)
                {
                    throw Faults.Malformed($"exact states of over {Protocol.MaxPredicted} objects");
                }

                ref ExactState state = ref frame.ExactStates.Add();
                (state.Id, state.Causes) = (reader.Uvarint(), (Causes)reader.Byte());
                int mask = reader.Byte();
                for (int i = 0; i < n.Length; i++)
                {
                    n[i] = ((mask >> i) & 1) != 0 ? reader.Float64() : 0;
                }

                (state.Position, state.Yaw, state.Tilt) = (new Vec3(n[0], n[1], n[2]), n[3], new Quat(n[4], n[5], n[6], n[7]));
            }
            frame.Status.ExactStates = frame.ExactStates.From(0);
        }

        /// <summary>Skips an unknown section, and what later versions add to one that holds a single item.</summary>
        private void ReadSection(ref WireReader reader, Frame frame, Section section)
        {
            ref FrameStatus status = ref frame.Status;
            switch (section)
            {
                case Section.NotReady:
                    status.SceneCounter = reader.Uvarint();
                    status.Scene = reader.More ? reader.Text() : null;
                    status.ReadyCounter = reader.More ? reader.Uvarint() : status.SceneCounter;
                    (left, held) = (held, new Dictionary<ulong, Held>());
                    break;
                case Section.Despawns:
                    while (reader.More)
                    {
                        frame.Despawns.Add(ReadDespawn(ref reader));
                    }

                    break;
                case Section.Spawns:
                    while (reader.More)
                    {
                        ReadSpawn(ref reader, frame);
                    }

                    break;
                case Section.Access:
                    while (reader.More)
                    {
                        frame.AccessChanges.Add((Known(reader.Uvarint()).Id, (Access)reader.Byte()));
                    }

                    break;
                case Section.Private:
                    while (reader.More)
                    {
                        uint alias = ReadAlias(ref reader);
                        if (!byAlias.TryGetValue(alias, out Held? target))
                        {
                            throw Faults.Malformed($"no object has the alias {alias}");
                        }

                        ReadRecord(ref reader, frame, ref frame.Private.Add(), target, spawn: false);
                    }
                    break;
                case Section.Corrections:
                    while (reader.More)
                    {
                        Held target = Known(reader.Uvarint());
                        int slot = reader.Below(Protocol.FirstFieldSlot + target.Type.Fields.Count, "a corrected slot");
                        frame.Corrections.Add((target.Id, slot, reader.Uvarint()));
                    }
                    break;
                case Section.Player:
                    status.Player = reader.Uvarint();
                    if (status.Player != 0 && !held.ContainsKey(status.Player))
                    {
                        throw Faults.Malformed($"the player, object {status.Player}, was never spawned");
                    }

                    break;
                case Section.Calls:
                    ReadCalls(ref reader, frame.Calls);
                    break;
                case Section.Rtt:
                    status.RttMicroseconds = (long)Math.Min(reader.Uvarint(), uint.MaxValue);
                    break;
                case Section.Received:
                    status.Received = reader.Uvarint();
                    break;
                case Section.Pending:
                    status.Pending = reader.Below(int.MaxValue, "the count of pending spawns");
                    break;
                case Section.Prediction:
                    ReadPrediction(ref reader, frame);
                    break;
                case Section.Transfer:
                    status.Transfer = new TransferOrder(ref reader);
                    break;
                default:
                    return;
            }
            frame.Mark(section);
        }

        /// <summary>Returns an object that the client holds, or held until this frame.</summary>
        private Held Known(ulong id) =>
            held.TryGetValue(id, out Held? known) || left.TryGetValue(id, out known)
                ? known
                : throw Faults.Malformed($"object {id} was never spawned");

        private (ulong, Departure) ReadDespawn(ref WireReader reader)
        {
            ulong head = reader.Uvarint();
            ulong id = head >> 2;
            if (!held.Remove(id, out Held? gone))
            {
                throw Faults.Malformed($"object {id} is despawned but was never spawned");
            }

            left[id] = gone;
            return (id, (head & 3) switch { 1 => Departure.Unspawned, 2 => Departure.Destroyed, _ => Departure.LeftView });
        }

        private void ReadSpawn(ref WireReader reader, Frame frame)
        {
            uint alias = ReadAlias(ref reader);
            ulong id = alias + (ulong)reader.Varint();
            int head = reader.Below(2 * welcome.Types.Count, "a spawn's type");
            TypeSpec type = welcome.Types[head >> 1];
            if (held.TryGetValue(id, out Held? before) ? !frame.Status.CatchUp || before.Type != type : id == 0)
            {
                throw Faults.Malformed($"object {id} is spawned twice");
            }
            if (before == null && held.Count >= maxObjects)
            {
                throw Faults.TooLarge($"over {maxObjects} objects");
            }

            if (before != null && byAlias.TryGetValue(before.Alias, out Held? holder) && holder == before)
            {
                byAlias.Remove(before.Alias);
            }

            var spawned = new Held(id, alias, type);
            held[id] = byAlias[alias] = spawned;
            ref Record record = ref frame.Spawns.Add();
            (record.Type, record.Born) = (head >> 1, (head & 1) != 0);
            ReadRecord(ref reader, frame, ref record, spawned, spawn: true);
        }
    }
}

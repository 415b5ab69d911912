#nullable enable
using System;
using System.Collections.Generic;

namespace Kagami.Wire
{
    /// <summary>
    /// Reads one server's frames, in order. A record's length depends on its object's type, so the decoder keeps
    /// its own table of what the client holds, and may run ahead of whoever applies the frames. After an error it is
    /// of no further use.
    /// </summary>
    internal sealed partial class FrameDecoder
    {
        private const int FirstFieldBit = 2;

        private readonly Welcome welcome;
        private readonly int maxObjects;

        /// <summary>Of those held, and those that the frame at hand has dropped.</summary>
        private readonly Dictionary<uint, Held> byAlias = new();
        private Dictionary<ulong, Held> held = new();
        private Dictionary<ulong, Held> left = new();

        /// <summary>The server's number for the latest frame.</summary>
        private ulong tick;

        /// <summary>What a frame's tick is above the server's number, modulo 2⁶⁴.</summary>
        private ulong shift;

        public FrameDecoder(Welcome welcome, int maxObjects) => (this.welcome, this.maxObjects, tick) = (welcome, maxObjects, welcome.Tick);

        /// <summary>Gives the frame of the server's tick another number, and counts on from there.</summary>
        public void Renumber(ulong serverTick, ulong number) => shift = number - serverTick;

        public ulong ServerTick(ulong frameTick) => frameTick - shift;

        /// <summary>
        /// Reads the next frame. Unless it throws, every object, type, field, slot and message that the frame
        /// names exists, except for the target of a call.
        /// </summary>
        public void Decode(ArraySegment<byte> payload, Frame frame)
        {
            frame.Clear();
            var reader = new WireReader(payload);
            var kind = (ServerPayload)reader.Byte();
            ulong next = kind switch
            {
                ServerPayload.Frame => tick + 1,
                ServerPayload.FrameAt or ServerPayload.CatchUp => reader.Uvarint(),
                _ => throw Faults.Malformed($"a payload has the unknown kind {(int)kind}"),
            };
            if (next <= tick || next >= Protocol.MaxTick || next + shift >= Protocol.MaxTick)
            {
                throw Faults.Malformed($"the frame of tick {next} follows that of tick {tick}");
            }
            (tick, frame.Tick, frame.Status.CatchUp) = (next, next + shift, kind == ServerPayload.CatchUp);
            ReadChanges(ref reader, frame);
            for (byte last = 0; reader.More;)
            {
                byte tag = reader.Byte();
                var section = new WireReader(reader.Bytes());
                if (tag <= last)
                {
                    throw Faults.Malformed($"section {tag} follows section {last}");
                }

                last = tag;
                ReadSection(ref section, frame, (Section)tag);
            }
            ForgetLeft();
        }

        /// <summary>Reads calls that are end to end. Their bodies alias the input.</summary>
        public void ReadCalls(ref WireReader reader, RefList<Call> calls)
        {
            while (reader.More)
            {
                Call call = Call.Read(ref reader);
                if (call.Form == CallForm.Failure)
                {
                    new WireReader(call.Body).Varint();
                }
                else if (call.Message >= (ulong)welcome.Messages.Count)
                {
                    throw Faults.Malformed($"there is no message {call.Message}");
                }

                calls.Add(call);
            }
        }

        private static uint ReadAlias(ref WireReader reader)
        {
            ulong alias = reader.Uvarint();
            return alias >> Protocol.MaxAliasBits == 0 ? (uint)alias : throw WideAlias(alias, Protocol.MaxAliasBits);
        }

        private static ConnectionClosedException WideAlias(ulong alias, int bits) =>
            Faults.Malformed($"the alias {alias} is wider than {bits} bits");

        /// <summary>Reads runs and records, up to the sections. It skips those of unknown aliases.</summary>
        private void ReadChanges(ref WireReader reader, Frame frame)
        {
            int aliasBits = reader.More ? reader.Byte() : 0;
            if (aliasBits > Protocol.MaxAliasBits)
            {
                throw Faults.Malformed($"a frame's aliases have {aliasBits} bits, and may have {Protocol.MaxAliasBits}");
            }

            while (aliasBits != 0 && reader.More)
            {
                if ((reader.Peek() & 1) != 0)
                {
                    var bits = new BitReader(reader.Rest);
                    ReadRun(ref bits, frame, aliasBits);
                    reader.Take(bits.BytesRead);
                    continue;
                }
                var change = new WireReader(reader.Take(reader.Uvarint() >> 1));
                if (!change.More)
                {
                    return;
                }

                if (byAlias.TryGetValue(ReadAlias(ref change), out Held? target))
                {
                    ReadRecord(ref change, frame, ref frame.Changes.Add(), target, spawn: false);
                    change.ExpectEnd();
                }
            }
        }

        private void ReadRun(ref BitReader bits, Frame frame, int aliasBits)
        {
            bool sorted = bits.Bits(2) == 0b11;
            if (!sorted)
            {
                while (bits.Bits(1) != 0)
                {
                    ReadUpdate(ref bits, frame, bits.Bits(aliasBits));
                }

                return;
            }
            uint count = bits.ExpGolomb(0) + 1;
            int order = aliasBits;
            for (uint rest = count; rest != 0 && order > 0; rest >>= 1)
            {
                order--;
            }

            for (ulong next = 0; count > 0; count--)
            {
                ulong alias = next + ((ulong)bits.Unary(1u << (aliasBits - order)) << order) + bits.Bits(order);
                if (alias >> aliasBits != 0)
                {
                    throw WideAlias(alias, aliasBits);
                }

                next = alias + 1;
                ReadUpdate(ref bits, frame, (uint)alias);
            }
        }

        private void ReadUpdate(ref BitReader bits, Frame frame, uint alias)
        {
            byAlias.TryGetValue(alias, out Held? target);
            var rule = (MoveRule)bits.Unary((uint)MoveRule.Lead);
            if (rule == MoveRule.Lead)
            {
                ReadLead(ref bits, frame, target);
                rule = (MoveRule)bits.Unary((uint)MoveRule.Stop);
            }
            if (target == null)
            {
                default(Update).Read(ref bits, rule);
                return;
            }
            // A few bits must not cost the client memory without end.
            if (frame.Updates.Count >= held.Count)
            {
                throw Faults.Malformed("a frame has more updates than the client has objects");
            }

            ref Update update = ref frame.Updates.Add();
            update.Id = target.Id;
            update.Read(ref bits, rule);
        }

        private static void ReadLead(ref BitReader bits, Frame frame, Held? target)
        {
            Lead lead = Lead.Read(ref bits);
            if (target != null)
            {
                lead.Id = target.Id;
                frame.Leads.Add(lead);
            }
        }

        private void ReadRecord(ref WireReader reader, Frame frame, ref Record record, Held target, bool spawn)
        {
            ArraySegment<byte> mask = reader.Mask();
            record.Id = target.Id;
            record.ReadHead(ref reader, mask[0], (uint)frame.Tick, spawn);
            if (record.Has(Extras.Lead))
            {
                var bits = new BitReader(reader.Rest);
                ReadLead(ref bits, frame, target);
                reader.Take(bits.BytesRead);
            }
            if (record.Has(Extras.Relation) && record.ReadRelation(ref reader, (uint)frame.Tick)
                && (!record.Whole || record.Parent == record.Id || !held.ContainsKey(record.Parent)))
            {
                throw Faults.Malformed($"object {record.Id} cannot be attached to object {record.Parent}");
            }

            int first = frame.Values.Count;
            List<FieldSpec> fields = target.Type.Fields;
            for (int i = 0; i < mask.Count; i++)
            {
                long field = (7L * i) - FirstFieldBit;
                for (int set = mask[i] & 0x7f; set != 0; set >>= 1, field++)
                {
                    if ((set & 1) == 0 || field < 0)
                    {
                        continue;
                    }

                    if (field >= fields.Count)
                    {
                        throw Faults.Malformed($"a {target.Type.Name} has no field {field}");
                    }

                    frame.Values.Add(new FieldValue((int)field, reader.Value(fields[(int)field].Layout.Kind)));
                }
            }
            record.Values = frame.Values.From(first);
        }

        /// <summary>Frees the aliases of the dropped objects, except those that a spawn has taken since.</summary>
        private void ForgetLeft()
        {
            if (left.Count == 0)
            {
                return;
            }

            foreach (Held gone in left.Values)
            {
                if (byAlias.TryGetValue(gone.Alias, out Held? holder) && holder == gone)
                {
                    byAlias.Remove(gone.Alias);
                }
            }
            if (left.Count > 64)
            {
                left = new Dictionary<ulong, Held>(); // clearing costs as much as it ever held
            }

            left.Clear();
        }

        private sealed class Held
        {
            public Held(ulong id, uint alias, TypeSpec type) => (Id, Alias, Type) = (id, alias, type);

            public ulong Id { get; }

            public uint Alias { get; }

            public TypeSpec Type { get; }
        }
    }
}

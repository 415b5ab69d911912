#nullable enable
using System;
using System.Collections.Generic;
using System.Linq;
using Kagami.Wire;

namespace Kagami
{
    /// <summary>Matches a server's schema to the client's, by name.</summary>
    internal sealed class Binding
    {
        public Binding(Schema schema, Welcome welcome)
        {
            Welcome = welcome;
            Types = welcome.Types.Select(spec => new BoundType(spec, schema.TypeNamed(spec.Name))).ToArray();
            Messages = welcome.Messages.Select(schema.MessageNamed).ToArray();
            for (int number = 0; number < Messages.Length; number++)
            {
                if (Messages[number] is MessageType known)
                {
                    Numbers[known] = (ulong)number;
                }
            }
            WantsStamps = welcome.Types.Exists(spec => spec.History);
        }

        public Welcome Welcome { get; }

        public BoundType[] Types { get; }

        /// <summary>By the server's number, with null for those that the client lacks.</summary>
        public MessageType?[] Messages { get; }

        /// <summary>The server's number for each of the client's messages that it has.</summary>
        public Dictionary<MessageType, ulong> Numbers { get; } = new();

        /// <summary>The server rewinds, and is told what the client shows.</summary>
        public bool WantsStamps { get; }
    }

    internal sealed class BoundType
    {
        public const int Missing = -1;

        public BoundType(TypeSpec spec, ObjectType? local)
        {
            (Spec, Local) = (spec, local);
            Fields = Enumerable.Repeat(Missing, spec.Fields.Count).ToArray();
            Slots = Enumerable.Repeat(Missing, local?.Slots ?? 1).ToArray();
            Slots[Protocol.TransformSlot] = Protocol.TransformSlot;
            if (local == null)
            {
                return;
            }

            if (local.OwnerMoves && !spec.OwnerMoves)
            {
                throw Mismatch($"the client moves a {spec.Name} that it owns, but the server does not let it");
            }

            foreach (SyncField field in local.Fields)
            {
                int index = spec.Fields.FindIndex(each => each.Name == field.Name);
                if (index < 0)
                {
                    continue;
                }

                FieldSpec theirs = spec.Fields[index];
                if (!theirs.Layout.Matches(field.Layout))
                {
                    throw Mismatch($"{spec.Name}.{field.Name} is {theirs.Layout} on the server but {field.Layout} on the client");
                }

                if (field.Is(SyncOptions.OwnerWrites) && !theirs.OwnerWrites)
                {
                    throw Mismatch($"the client writes {spec.Name}.{field.Name}, but the server does not let it");
                }

                (Fields[index], Slots[field.Slot]) = (field.Index, Protocol.FirstFieldSlot + index);
            }
        }

        public TypeSpec Spec { get; }

        /// <summary>Null if the client lacks the type.</summary>
        public ObjectType? Local { get; }

        /// <summary>The client's index for each of the server's fields.</summary>
        public int[] Fields { get; }

        /// <summary>The server's slot for each of the client's.</summary>
        public int[] Slots { get; }

        public bool Has(SyncField field) => Slots[field.Slot] != Missing;

        private static ConnectionClosedException Mismatch(string text) => new(CloseReason.Schema, text);
    }
}

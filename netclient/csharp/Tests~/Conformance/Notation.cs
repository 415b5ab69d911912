using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using Kagami.Tests.Suite;

namespace Kagami.Tests.Conformance
{
    /// <summary>JSON that is written already.</summary>
    internal sealed class Raw
    {
        private readonly string text;

        public Raw(string text) => this.text = text;

        public override string ToString() => text;
    }

    /// <summary>The suite's JSON for values. It goes by reflection, and so by the public face of the generated classes.</summary>
    internal static class Notation
    {
        public static Raw List(IEnumerable<object?> items) => new("[" + string.Join(",", items.Select(Of)) + "]");

        public static Raw Object(params (string Name, object? Value)[] members) =>
            new("{" + string.Join(",", members.Select(member => Json.Quote(member.Name) + ":" + Of(member.Value))) + "}");

        /// <summary>Writes an id or a count, where a 64-bit value would be a string.</summary>
        public static Raw Number(IFormattable number) => new(number.ToString(null, CultureInfo.InvariantCulture));

        public static Raw Of(object? value) => value switch
        {
            null or ValueTuple => new("null"),
            Raw raw => raw,
            bool flag => new(flag ? "true" : "false"),
            string text => new(Json.Quote(text)),
            Enum member => Number(Convert.ToInt32(member)),
            long or ulong => Of(Number((IFormattable)value).ToString()),
            sbyte or short or int or byte or ushort or uint => Number((IFormattable)value),
            float number => Of((double)number),
            double number when number == 0 && double.IsNegative(number) => Of("-0"),
            double number when !double.IsFinite(number) => Of(number.ToString(CultureInfo.InvariantCulture)),
            double number => new(number.ToString("G17", CultureInfo.InvariantCulture)),
            Vec3 v => List(new object[] { v.X, v.Y, v.Z }),
            Quat q => List(new object[] { q.X, q.Y, q.Z, q.W }),
            byte[] bytes => Of(FakeNetwork.Hex(bytes)),
            DateTimeOffset time => Number(time.ToUnixTimeMilliseconds()),
            Shout shout => Of(shout.Value),
            IEnumerable items => List(items.Cast<object?>()),
            _ when Is(value.GetType(), typeof(NetworkRef<>)) => Number((ulong)Get(value, "NetId")!),
            _ when Is(value.GetType(), typeof(KeyValuePair<,>)) => List(new[] { Get(value, "Key"), Get(value, "Value") }),
            _ => Object(value.GetType().GetProperties()
                .Select(p => (NameOf(p), (object?)(p.PropertyType == typeof(object) ? OfAny(p.GetValue(value)) : Of(p.GetValue(value)))))
                .ToArray()),
        };

        public static double Double(Json json) => json.Kind == JsonKind.Number
            ? double.Parse(json.Digits, CultureInfo.InvariantCulture)
            : json.AsString == "-0"
                ? BitConverter.Int64BitsToDouble(long.MinValue)
                : double.Parse(json.AsString, CultureInfo.InvariantCulture);

        public static long Long(Json json) => long.Parse(json.Digits, CultureInfo.InvariantCulture);

        public static object? Parse(Type type, Json json)
        {
            type = Nullable.GetUnderlyingType(type) ?? type;
            if (json.IsNull || type == typeof(object))
            {
                return ParseAny(json);
            }

            if (type == typeof(bool))
            {
                return json.AsBool;
            }

            if (type == typeof(string))
            {
                return json.AsString;
            }

            if (type == typeof(double) || type == typeof(float))
            {
                return Convert.ChangeType(Double(json), type);
            }

            if (type.IsPrimitive)
            {
                return Convert.ChangeType(json.Kind == JsonKind.String ? json.AsString : json.Digits, type, CultureInfo.InvariantCulture);
            }

            if (type == typeof(Vec3) || type == typeof(Quat))
            {
                return Activator.CreateInstance(type, json.Items.Select(item => (object)Double(item)).ToArray());
            }

            if (type == typeof(byte[]))
            {
                return FakeNetwork.Bytes(json.AsString);
            }

            if (type == typeof(DateTimeOffset))
            {
                return DateTimeOffset.FromUnixTimeMilliseconds((long)Double(json));
            }

            if (type == typeof(Shout))
            {
                return new Shout(json.AsString);
            }

            if (Is(type, typeof(NetworkRef<>)))
            {
                return Activator.CreateInstance(type, (ulong)Long(json));
            }

            return json.Kind == JsonKind.Array ? ParseCollection(type, json.Items) : ParseStruct(type, json);
        }

        private static object ParseStruct(Type type, Json json)
        {
            object value = Activator.CreateInstance(type);
            foreach (PropertyInfo property in type.GetProperties().Where(p => json.Members.ContainsKey(NameOf(p))))
            {
                property.SetValue(value, Parse(property.PropertyType, json[NameOf(property)]));
            }
            return value;
        }

        private static object ParseCollection(Type type, IReadOnlyList<Json> items)
        {
            object collection = type.IsArray ? Array.CreateInstance(type.GetElementType(), items.Count) : Activator.CreateInstance(type);
            Type[] of = type.IsArray ? new[] { type.GetElementType() } : type.GenericTypeArguments;
            for (int i = 0; i < items.Count; i++)
            {
                if (collection is Array array)
                {
                    array.SetValue(Parse(of[0], items[i]), i);
                }
                else if (collection is IDictionary map)
                {
                    map.Add(Parse(of[0], items[i].Items[0]), Parse(of[1], items[i].Items[1]));
                }
                else
                {
                    ((IList)collection).Add(Parse(of[0], items[i]));
                }
            }
            return collection;
        }

        private static object? ParseAny(Json json) => json.Kind switch
        {
            JsonKind.Null => null,
            JsonKind.Boolean => json.AsBool,
            JsonKind.String => json.AsString,
            JsonKind.Number => Double(json),
            JsonKind.Array => json.Items.Select(ParseAny).ToList(),
            _ => json.Members.ToDictionary(member => member.Key, member => ParseAny(member.Value)),
        };

        private static Raw OfAny(object? value) => value switch
        {
            long number => Number(number),
            List<object?> items => List(items.Select(OfAny)),
            Dictionary<string, object?> members => Object(members.Select(member => (member.Key, (object?)OfAny(member.Value))).ToArray()),
            _ => Of(value),
        };

        private static string NameOf(PropertyInfo property) =>
            property.DeclaringType == typeof(Tree) ? property.Name.ToLowerInvariant() : property.Name;

        private static bool Is(Type type, Type generic) => type.IsGenericType && type.GetGenericTypeDefinition() == generic;

        private static object? Get(object value, string property) => value.GetType().GetProperty(property).GetValue(value);
    }
}

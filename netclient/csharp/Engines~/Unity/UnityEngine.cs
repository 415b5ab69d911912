// The part of Unity's scripting API that the package and its sample use, with Unity's signatures.
// The bodies, and all that is internal, are not Unity's: they are just enough for the tests to drive the scripts.
using System;
using System.Collections.Generic;
using System.Linq;

namespace UnityEngine
{
    public class Object
    {
        internal virtual bool Destroyed { get; set; }

        public static bool operator ==(Object? x, Object? y) => ReferenceEquals(x is { Destroyed: false } ? x : null, y is { Destroyed: false } ? y : null);

        public static bool operator !=(Object? x, Object? y) => !(x == y);

        public static T Instantiate<T>(T original, Vector3 position, Quaternion rotation) where T : Object
        {
            var copy = new GameObject(((GameObject)(Object)original).Components.Select(component => component.GetType()).ToArray());
            copy.transform.SetPositionAndRotation(position, rotation);
            return (T)(Object)copy;
        }

        public static void Destroy(Object obj) => obj.Destroyed = true;

        public override bool Equals(object other) => ReferenceEquals(this, other);

        public override int GetHashCode() => 0;
    }

    public sealed class GameObject : Object
    {
        internal GameObject(params Type[] scripts)
        {
            Components = Array.ConvertAll(scripts, script => (Component)Activator.CreateInstance(script));
            Array.ForEach(Components, component => component.gameObject = this);
        }

        public Transform transform { get; } = new Transform();

        internal Component[] Components { get; }

        public T[] GetComponentsInChildren<T>(bool includeInactive) => Components.OfType<T>().ToArray();
    }

    public class Component : Object
    {
        public GameObject gameObject { get; internal set; } = null!;

        public Transform transform => gameObject.transform;

        internal override bool Destroyed => base.Destroyed || gameObject.Destroyed;
    }

    public class Behaviour : Component { }

    public class MonoBehaviour : Behaviour { }

    public class Transform : Component
    {
        public Vector3 position { get; set; }

        public Quaternion rotation { get; set; }

        public void SetPositionAndRotation(Vector3 position, Quaternion rotation) => (this.position, this.rotation) = (position, rotation);

        public void Translate(float x, float y, float z) => position = new Vector3(position.x + x, position.y + y, position.z + z);
    }

    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public struct Quaternion
    {
        public float x, y, z, w;

        public Quaternion(float x, float y, float z, float w) => (this.x, this.y, this.z, this.w) = (x, y, z, w);
    }

    public class Application
    {
        public static bool runInBackground { get; set; }
    }

    public class Time
    {
        public static float deltaTime => 1f / 64;
    }

    public class Input
    {
        internal static HashSet<string> Pressed { get; } = new HashSet<string>();

        public static float GetAxis(string axisName) => Pressed.Contains(axisName) ? 1 : 0;

        public static bool GetButtonDown(string buttonName) => Pressed.Contains(buttonName);
    }

    public class Debug
    {
        internal static List<string> Lines { get; } = new List<string>();

        public static void Log(object message) => Lines.Add(message.ToString());

        public static void Log(object message, Object context) => Log(message);

        public static void LogWarning(object message, Object context) => Log(message);
    }

    public sealed class SerializeField : Attribute { }

    public class TooltipAttribute : Attribute
    {
        public TooltipAttribute(string tooltip) { }
    }

    [AttributeUsage(AttributeTargets.Class)]
    public class DefaultExecutionOrder : Attribute
    {
        public DefaultExecutionOrder(int order) => this.order = order;

        public int order { get; }
    }

    [AttributeUsage(AttributeTargets.Class, Inherited = false)]
    public sealed class DisallowMultipleComponent : Attribute { }
}

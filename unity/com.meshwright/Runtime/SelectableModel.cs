using UnityEngine;

namespace Meshwright.Components
{
    /// <summary>
    /// The component on the root object of a loaded model. From a collider, find it with
    /// <c>GetComponentInParent</c>.
    /// </summary>
    [AddComponentMenu("")]
    public sealed class SelectableModel : MonoBehaviour
    {
        public string Id { get; internal set; }

        /// <summary>The model's display name, initially its id.</summary>
        public string Label { get; internal set; }

        public bool IsSelected { get; internal set; }
    }
}
